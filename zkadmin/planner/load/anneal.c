/* On a small cluster a few large partitions decide what a plan costs, and the first way into the bands that single
 * steps find can copy several times what the best does. So this anneals: it takes random steps, also some that cost or
 * that leave a band, and ever fewer of those as it cools. Large partitions settle first, and smaller ones then fill the
 * gaps. It works on a copy of the layout, and hands the search only the cheapest that it saw within the bands. */
#include "model/bounds.h"
#include "planner/load/steps.h"

#include <math.h>

enum {
    LIMITS = OF_TOPICS + 1, /* the gauges, and the topics */
    /* With more partitions, small ones abound, and single steps do nearly as well; and then just as well. */
    FEW_PARTITIONS = 400,
    MOST_PARTITIONS = 2000,
    MOST_ANNEALED_BROKERS = 64,

    MOST_STEPS = 2,              /* in one trial */
    NEIGHBOURS = 12,             /* in size, on either side: most swaps are with one of those */
    PARTNER_DRAWS = 4,           /* for the second step of a trial */
    STAGES = 100,                /* of one run, each with its own heat and weights */
    TRIALS_PER_PARTITION = 2500, /* in one run, */
    MOST_TRIALS = 500000,        /* which so takes a few hundredths of a second */
    CONFIRMATIONS = 4,           /* hot runs that end near the best cost: then there is hardly a much better one */
    MOST_ROUNDS = 20,
    FEW_ROUNDS = 2,           /* for many partitions; and where bands conflict, since that search is repeated */
    MOST_ROUNDS_IN_VAIN = 10, /* with no layout inside the bands */
};

/* Costs and excesses are in shares of a broker. Heat is in parts of the best cost so far: a hot run forgets where the
 * large partitions were, a warm one rearranges the smaller ones, and a cold one takes back leaders and tiny copies. */
static const double HOT = 0.1, WARM = 0.02, COLD = 0.001, LEAST_SCALE = 0.1;
/* Beside the bytes, in replicas of the mean size. They break ties. */
static const double COPY_COST = 0.003, LEADER_COST = 0.005;
/* The weight of a band begins at 1, where leaving it gains about what it costs, and grows in the course of a run. On
 * top of that it rises after each stage that ends outside, slowly, or the large partitions would freeze while it is
 * hot; and it falls after each other. */
static const double WEIGHT_GROWTH = 3, WEIGHT_RISE = 1.03, WEIGHT_FALL = 1.1, LEAST_WEIGHT = 0.3;
/* After a hot run that ends outside, the next is hotter and minds the bands more. */
static const double STRICTER = 1.5, MOST_STRICT = 8;
/* Where bands conflict: what may be copied to take a share of excess away, for each unit of its rank; and how fast that
 * grows with the excess, so that the worst broker is helped first. */
static const double PRICE_OF_RANK = 2, CURVE = 10;
static const double HOPELESS = 0.3;   /* the excess that two hot runs must get below, or no more are made */
static const double NEAR = 1.1;       /* to another cost, or to an excess that cannot be avoided */
static const double ROUNDING = 1e-12; /* a smaller gain is an error of arithmetic */

struct sized {
    double size;
    int32_t index;
};

struct annealing {
    struct arena *arena;
    struct search *s;
    struct partition_load *partitions; /* copies */
    double (*values)[GAUGES];          /* of each broker */
    int16_t *topic_counts;             /* replicas and leaders, for each topic and broker */
    VEC(struct sized) by_size;         /* the partitions that can change */
    double per_share[LIMITS];
    double curve;           /* how much more a large excess weighs than two of half the size */
    double excess[LIMITS];  /* over all brokers */
    int32_t misses[LIMITS]; /* brokers with some: the sums are not exact */
    double allowed[LIMITS], weight[LIMITS];
    double price[LIMITS]; /* of an excess that is allowed: it is part of the cost */
    double stiffness;     /* what all weights are multiplied by, to stand up to those prices */
    double cost, best_cost;
    double run_cost; /* the best of this run, once it has left its start */
    double copy_cost, leader_cost;
    broker_index *best; /* each partition's leader and replicas */
    size_t places;
};

static inline double excess_at(const struct annealing *a, const struct gauge *gauge, int g, double value)
{
    double excess = gauge_excess(gauge, value) * a->per_share[g];
    return excess * (1 + a->curve * excess);
}

static inline void add_value(struct annealing *a, int broker, int g, double by)
{
    const struct gauge *gauge = &a->s->brokers[broker].gauges[g];
    double before = excess_at(a, gauge, g, a->values[broker][g]);
    double after = excess_at(a, gauge, g, a->values[broker][g] += by);
    a->excess[g] += after - before;
    a->misses[g] += (after > 0) - (before > 0);
}

static inline int16_t *topic_count(const struct annealing *a, int topic, int broker, bool of_leaders)
{
    return &a->topic_counts[2 * (topic * a->s->broker_count + broker) + of_leaders];
}

static inline void add_to_topic(struct annealing *a, int topic, int broker, bool of_leaders, int by)
{
    struct topic_band band = a->s->topics[topic].bands[2 * broker + of_leaders];
    int16_t *count = topic_count(a, topic, broker, of_leaders);
    int lower = *count - (by < 0);
    a->misses[OF_TOPICS] += by * ((lower >= band.high) - (lower < band.low));
    a->excess[OF_TOPICS] = a->misses[OF_TOPICS] * a->per_share[OF_TOPICS];
    *count = (int16_t)(*count + by);
}

static inline void add_replica(struct annealing *a, const struct partition_load *partition, int broker, int by)
{
    add_value(a, broker, MEASURE_BYTES, by * weight_on(partition, MEASURE_BYTES, broker));
    add_value(a, broker, MEASURE_BYTES_IN, by * partition->weight[MEASURE_BYTES_IN]);
    add_value(a, broker, MEASURE_REPLICAS, by);
    if (a->s->brokers[broker].gauges[GAUGE_ARRIVALS].high < INFINITY && !row_was_on(&partition->row, broker))
        add_value(a, broker, GAUGE_ARRIVALS, by * partition->bytes);
    add_to_topic(a, partition->row.topic, broker, false, by);
}

static inline void add_leader(struct annealing *a, const struct partition_load *partition, int broker, int by)
{
    add_value(a, broker, MEASURE_LED, by * partition->weight[MEASURE_LED]);
    add_value(a, broker, MEASURE_LEADERS, by);
    add_to_topic(a, partition->row.topic, broker, true, by);
}

/* Gives the step that undoes it. */
static struct step take(struct annealing *a, struct step step)
{
    struct partition_load *partition = &a->partitions[step.partition];
    struct step back = {step.partition, step.to, step.from, partition->leader};
    if (step.from != NOWHERE) {
        add_replica(a, partition, step.from, -1);
        add_replica(a, partition, step.to, 1);
        partition->row.at[find_broker(partition->row.at, partition->row.size, step.from)] = step.to;
    }
    if (step.leader != partition->leader) {
        add_leader(a, partition, partition->leader, -1);
        add_leader(a, partition, step.leader, 1);
        partition->leader = step.leader;
    }
    return back;
}

static inline double cost_of(const struct annealing *a, struct expense expense)
{
    return (expense.bytes + CROSSING_COST * expense.crossing) * a->per_share[MEASURE_BYTES] +
           expense.copies * a->copy_cost + expense.leaders * a->leader_cost;
}

static double step_cost(const struct annealing *a, struct step step)
{
    return cost_of(a, partition_step_expense(a->s, &a->partitions[step.partition], step));
}

static inline bool is_beyond(const struct annealing *a, int limit)
{
    return a->misses[limit] > 0 && (a->allowed[limit] == 0 || a->excess[limit] > a->allowed[limit]);
}

static double penalty_of(const struct annealing *a)
{
    double penalty = 0;
    for (int limit = 0; limit < LIMITS; limit++)
        penalty += is_beyond(a, limit) ? a->weight[limit] * (fabs(a->excess[limit] - a->allowed[limit]) + ROUNDING) : 0;
    return penalty;
}

static double price_of_excess(const struct annealing *a)
{
    double price = 0;
    for (int limit = 0; limit < LIMITS; limit++)
        price += a->misses[limit] > 0 ? a->price[limit] * a->excess[limit] : 0;
    return price;
}

static void save_layout(const struct annealing *a, broker_index *places)
{
    for (const struct partition_load *p = a->partitions; p < a->partitions + a->s->partition_count; p++) {
        *places++ = p->leader;
        for (int i = 0; i < p->row.size; i++)
            *places++ = p->row.at[i];
    }
}

/* The next step from where a partition is to where `places` has it. False if it is there. */
static bool step_towards(const struct partition_load *partition, const broker_index *places, struct step *step)
{
    const struct row *row = &partition->row;
    step->from = step->to = NOWHERE;
    step->leader = places[0];
    for (int i = 0; i < row->size; i++) {
        if (find_broker(places + 1, row->size, row->at[i]) == NOWHERE)
            step->from = row->at[i];
        if (!row_occupies(row, places[1 + i]))
            step->to = places[1 + i];
    }
    return step->from != NOWHERE || step->leader != partition->leader;
}

static void load_layout(struct annealing *a, const broker_index *places)
{
    for (int r = 0; r < a->s->partition_count; places += 1 + a->partitions[r++].row.size) {
        for (struct step step = {.partition = r}; step_towards(&a->partitions[r], places, &step);) {
            a->cost += step_cost(a, step);
            take(a, step);
        }
    }
}

static bool may_lead(const struct annealing *a, int index, int broker)
{
    const struct partition_load *partition = &a->s->partitions[index];
    return !partition->keeps_leader && partition_may_be_led_by(a->s, partition, broker);
}

static inline broker_index draw_replica(const struct annealing *a, int index)
{
    const struct row *row = &a->partitions[index].row;
    return row->at[search_random(a->s, (uint32_t)row->size)];
}

static bool draft_election(const struct annealing *a, struct step *step, int index, broker_index leader)
{
    const struct partition_load *partition = &a->partitions[index];
    *step = (struct step){index, NOWHERE, NOWHERE, leader};
    return leader != partition->leader && row_occupies(&partition->row, leader) && may_lead(a, index, leader);
}

/* A leader that leaves hands over to its successor, or now and then to another replica. */
static bool draft_move(const struct annealing *a, struct step *step, int index, broker_index from, broker_index to)
{
    const struct partition_load *partition = &a->partitions[index];
    if (!replica_may_move(a->s, partition, from, to))
        return false;
    *step = (struct step){index, from, to, partition->leader};
    if (from != partition->leader)
        return true;
    step->leader = draw_replica(a, index);
    step->leader = step->leader == from || search_random(a->s, 2) ? to : step->leader;
    return may_lead(a, index, step->leader);
}

static int draw_partner(const struct annealing *a, uint32_t rank)
{
    uint32_t count = (uint32_t)a->by_size.count, other = rank + search_random(a->s, 2 * NEIGHBOURS + 1) - NEIGHBOURS;
    return a->by_size.items[other < count && search_random(a->s, 4) > 0 ? other : search_random(a->s, count)].index;
}

/* A replica to move, and where to: any broker, one of its rack, or a home. */
static broker_index draw_target(const struct annealing *a, int index, broker_index from)
{
    const struct layout *layout = a->s->layout;
    const struct row *row = &a->partitions[index].row;
    if (row->home_count > 0 && !row_was_on(row, from) && search_random(a->s, 2))
        return row_homes(row)[search_random(a->s, (uint32_t)row->home_count)];
    int rack = layout->rack[from];
    return (broker_index)(a->s->racks_are_closed
                              ? layout->rack_start[rack] + (int)search_random(a->s, (uint32_t)rack_size(layout, rack))
                              : (int)search_random(a->s, (uint32_t)layout->brokers));
}

enum trial { ELECTION, TWO_ELECTIONS, MOVE, SWAP, ANOTHER_SWAP, TRIALS };

/* Gives the number of steps, of which none is illegal. */
static int draft_trial(const struct annealing *a, struct step *steps)
{
    uint32_t rank = search_random(a->s, (uint32_t)a->by_size.count);
    int index = a->by_size.items[rank].index;
    enum trial trial = search_random(a->s, TRIALS);
    broker_index from = draw_replica(a, index), to = NOWHERE;
    if (trial <= TWO_ELECTIONS ? !draft_election(a, &steps[0], index, from)
                               : !draft_move(a, &steps[0], index, from, to = draw_target(a, index, from)))
        return 0;
    if (trial == ELECTION || trial == MOVE)
        return 1;
    for (int tries = 0; tries < PARTNER_DRAWS; tries++) {
        int other = draw_partner(a, rank);
        if (other == index)
            continue;
        if (trial == TWO_ELECTIONS && a->partitions[other].leader == from &&
            draft_election(a, &steps[1], other, draw_replica(a, other)))
            return 2;
        if (trial != TWO_ELECTIONS && draft_move(a, &steps[1], other, to, from))
            return 2;
    }
    return 0;
}

static void note_layout(struct annealing *a, double cost)
{
    a->run_cost = fmin(a->run_cost, cost);
    if (cost < a->best_cost - ROUNDING) {
        a->best_cost = cost;
        save_layout(a, a->best);
    }
}

static void run_stage(struct annealing *a, int64_t trials, double heat)
{
    enum { GRAIN = 1 << 24 };
    double penalty = penalty_of(a), price = price_of_excess(a);
    while (trials-- > 0) {
        struct step steps[MOST_STEPS];
        int count = draft_trial(a, steps);
        if (count == 0)
            continue;
        double cost = step_cost(a, steps[0]) + (count > 1 ? step_cost(a, steps[1]) : 0);
        double most = penalty + price - cost - heat * logf((float)(search_random(a->s, GRAIN) + 1) / GRAIN);
        if (most < 0)
            continue;
        for (int i = 0; i < count; i++)
            steps[i] = take(a, steps[i]);
        double next_penalty = penalty_of(a), next_price = price_of_excess(a);
        if (next_penalty + next_price > most) {
            while (count-- > 0)
                take(a, steps[count]);
            continue;
        }
        penalty = next_penalty;
        price = next_price;
        a->cost += cost;
        if (penalty == 0)
            note_layout(a, a->cost + price);
    }
}

/* From the best layout so far. */
static void run(struct annealing *a, double first_heat, double last_heat, double strictness)
{
    int64_t trials = least(MOST_TRIALS, TRIALS_PER_PARTITION * (int64_t)a->by_size.count);
    double factor[LIMITS];
    for (int limit = 0; limit < LIMITS; limit++)
        factor[limit] = 1;
    load_layout(a, a->best);
    for (int stage = 0; stage < STAGES; stage++) {
        double progress = (double)stage / STAGES;
        for (int limit = 0; limit < LIMITS; limit++) {
            factor[limit] =
                is_beyond(a, limit) ? factor[limit] * WEIGHT_RISE : fmax(LEAST_WEIGHT, factor[limit] / WEIGHT_FALL);
            a->weight[limit] = a->stiffness * strictness * factor[limit] * pow(WEIGHT_GROWTH, progress);
        }
        if (stage == STAGES / 4)
            a->run_cost = INFINITY;
        run_stage(a, trials / STAGES, strictness * first_heat * pow(last_heat / first_heat, progress));
    }
}

static double total_excess(const struct annealing *a)
{
    double total = 0;
    for (int limit = 0; limit < LIMITS; limit++)
        total += a->excess[limit];
    return total;
}

static void run_until_confirmed(struct annealing *a, int most_rounds)
{
    double strictness = 1, nearest = INFINITY, first_cost = fmax(LEAST_SCALE, a->cost);
    for (int round = 0, confirmed = 0; confirmed < CONFIRMATIONS && a->best_cost > 0; round++) {
        double before = a->best_cost, scale = before < INFINITY ? before : first_cost;
        if (round == most_rounds || (round == MOST_ROUNDS_IN_VAIN && before == INFINITY))
            break;
        run(a, HOT * scale, COLD * scale, strictness);
        nearest = fmin(nearest, total_excess(a));
        if (a->best_cost == INFINITY && round > 0 && nearest > HOPELESS)
            break;
        confirmed += a->run_cost < NEAR * before;
        strictness = a->run_cost < INFINITY ? fmax(1, strictness / STRICTER) : fmin(MOST_STRICT, strictness * STRICTER);
        if (a->best_cost < INFINITY && a->best_cost > 0)
            run(a, WARM * a->best_cost, COLD * a->best_cost, strictness);
        confirmed = a->best_cost * NEAR < before ? 0 : confirmed;
    }
    if (a->best_cost < INFINITY && a->best_cost > 0)
        run(a, fmax(COLD * a->best_cost, a->leader_cost), COLD * fmin(a->best_cost, a->leader_cost / WARM), 1);
}

static int smaller_first(const void *left, const void *right)
{
    const struct sized *a = left, *b = right;
    return a->size != b->size ? COMPARE(a->size, b->size) : COMPARE(a->index, b->index);
}

static void order_by_size(struct annealing *a)
{
    for (int r = 0; r < a->s->partition_count; r++) {
        const struct partition_load *p = &a->s->partitions[r];
        double size = p->weight[MEASURE_BYTES] * a->per_share[MEASURE_BYTES] +
                      p->weight[MEASURE_BYTES_IN] * a->per_share[MEASURE_BYTES_IN];
        if (p->row.size > 0 && (p->row.pinned < p->row.size || !p->keeps_leader))
            VEC_PUSH(a->arena, &a->by_size, (struct sized){size, r});
    }
    VEC_SORT(&a->by_size, smaller_first);
}

static void copy_partitions(struct annealing *a)
{
    struct arena *arena = a->arena;
    const struct search *s = a->s;
    a->partitions = arena_copy(arena, s->partitions, (size_t)s->partition_count, sizeof *s->partitions);
    a->topic_counts = ARENA_NEW(arena, int16_t, 2 * s->layout->topics * s->broker_count);
    for (struct partition_load *p = a->partitions; p < a->partitions + s->partition_count; p++) {
        p->row.at = arena_copy(arena, p->row.at, (size_t)(p->row.size + p->row.home_count), sizeof *p->row.at);
        a->places += 1 + (size_t)p->row.size;
        for (int i = 0; i < p->row.size; i++) {
            ++*topic_count(a, p->row.topic, p->row.at[i], false);
            if (p->row.at[i] == p->leader)
                ++*topic_count(a, p->row.topic, p->leader, true);
        }
    }
}

static struct annealing annealing_of(struct search *s, double curve)
{
    struct arena *arena = arena_new();
    struct annealing a = {.s = s,
                          .arena = arena,
                          .curve = curve,
                          .stiffness = 1,
                          .values = arena_alloc(arena, (size_t)s->broker_count, sizeof *a.values)};
    for (int m = 0; m < MEASURES; m++)
        a.per_share[m] = 1 / search_mean_share(s, m);
    a.per_share[GAUGE_ARRIVALS] = a.per_share[MEASURE_BYTES];
    a.per_share[OF_TOPICS] = a.per_share[MEASURE_REPLICAS];
    a.copy_cost = COPY_COST * a.per_share[MEASURE_REPLICAS];
    a.leader_cost = LEADER_COST * a.per_share[MEASURE_REPLICAS];
    a.cost = cost_of(&a, s->spent);
    for (int b = 0; b < s->broker_count; b++) {
        for (int g = 0; g < GAUGES; g++) {
            a.values[b][g] = s->brokers[b].gauges[g].value;
            a.excess[g] += excess_at(&a, &s->brokers[b].gauges[g], g, a.values[b][g]);
            a.misses[g] += gauge_is_outside(&s->brokers[b].gauges[g]);
        }
        a.misses[OF_TOPICS] += s->brokers[b].topic_excess;
    }
    a.excess[OF_TOPICS] = a.misses[OF_TOPICS] * a.per_share[OF_TOPICS];
    copy_partitions(&a);
    order_by_size(&a);
    a.best = ARENA_NEW(arena, broker_index, a.places);
    save_layout(&a, a.best);
    return a;
}

static double present_excess(const struct annealing *a, int limit)
{
    return a->misses[limit] > 0 ? a->excess[limit] * (1 + ROUNDING) : 0;
}

static void hand_over(const struct annealing *a)
{
    const broker_index *places = a->best;
    for (int r = 0; r < a->s->partition_count; places += 1 + a->partitions[r++].row.size)
        for (struct step step = {.partition = r}; step_towards(&a->s->partitions[r], places, &step);)
            search_take(a->s, step);
}

static bool suits_annealing(const struct search *s, int most_partitions)
{
    return s->partition_count <= most_partitions && s->broker_count <= MOST_ANNEALED_BROKERS;
}

static bool copies_little(const struct search *s)
{
    return s->spent.bytes + CROSSING_COST * s->spent.crossing <= NEAR * s->least_bytes;
}

/* `best_cost` is that of the present layout, or infinite if it will not do. */
static void anneal(struct annealing *a, double best_cost, int most_rounds)
{
    a->best_cost = best_cost;
    if (a->by_size.count > 0)
        run_until_confirmed(a, a->s->partition_count > FEW_PARTITIONS ? FEW_ROUNDS : most_rounds);
    hand_over(a);
    arena_free(a->arena);
}

void anneal_into_bands(struct search *s)
{
    if (!suits_annealing(s, MOST_PARTITIONS) || (search_is_done(s) && copies_little(s)))
        return;
    struct annealing a = annealing_of(s, 0);
    anneal(&a, search_is_done(s) ? a.cost : INFINITY, MOST_ROUNDS);
}

/* The band of bytes gives way to no other, and those of the load not to counts. The prices do not depend on
 * --tolerance: a wider band is no reason to pay more. */
void anneal_for_evenness(struct search *s)
{
    if (!suits_annealing(s, FEW_PARTITIONS) || search_is_done(s))
        return;
    struct annealing a = annealing_of(s, CURVE);
    bool load_is_even = a.misses[MEASURE_BYTES] + a.misses[MEASURE_BYTES_IN] + a.misses[MEASURE_LED] == 0;
    for (int limit = 0; limit < LIMITS; limit++) {
        bool is_met = a.misses[limit] == 0 && (limit == MEASURE_BYTES || (limit < WEIGHED && load_is_even));
        bool is_fixed = is_met || limit == GAUGE_ARRIVALS || (limit == OF_TOPICS && s->problem->goal->even_topics);
        a.allowed[limit] = is_fixed ? present_excess(&a, limit) : INFINITY;
        a.price[limit] = is_fixed ? 0 : PRICE_OF_RANK * (limit == OF_TOPICS ? s->topic_rank : s->rank[limit]);
        a.stiffness = fmax(a.stiffness, a.price[limit]);
    }
    anneal(&a, a.cost + price_of_excess(&a), FEW_ROUNDS);
}

void anneal_for_cost(struct search *s)
{
    if (!suits_annealing(s, MOST_PARTITIONS) || copies_little(s))
        return;
    struct annealing a = annealing_of(s, CURVE);
    for (int limit = 0; limit < LIMITS; limit++)
        a.allowed[limit] = present_excess(&a, limit) * (limit < WEIGHED ? NEAR : 1);
    anneal(&a, a.cost, FEW_ROUNDS);
}
