#include "planner/load/annealing.h"

#include <math.h>

enum {
    MOST_STEPS = 2,    /* in one trial */
    NEIGHBOURS = 12,   /* in size, on either side: most swaps are with one of those */
    PARTNER_DRAWS = 4, /* for the second step of a trial */
};
/* Beside the bytes, in replicas of the mean size. They break ties. */
static const double COPY_COST = 0.003, LEADER_COST = 0.005;
static const double ROUNDING = 1e-12; /* a smaller gain is an error of arithmetic */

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

static double penalty_of(const struct annealing *a)
{
    double penalty = 0;
    for (int limit = 0; limit < LIMITS; limit++)
        penalty += annealing_is_beyond(a, limit)
                       ? a->weight[limit] * (fabs(a->excess[limit] - a->allowed[limit]) + ROUNDING)
                       : 0;
    return penalty;
}

double annealing_price(const struct annealing *a)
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

void annealing_go_to_best(struct annealing *a)
{
    const broker_index *places = a->best;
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
    if (step->leader == from || search_random(a->s, 2))
        step->leader = to;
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

void annealing_try(struct annealing *a, int64_t trials, double heat)
{
    enum { GRAIN = 1 << 24 };
    double penalty = penalty_of(a), price = annealing_price(a);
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
        double next_penalty = penalty_of(a), next_price = annealing_price(a);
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

struct annealing annealing_of(struct search *s, double curve)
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

double annealing_excess(const struct annealing *a, int limit)
{
    return a->misses[limit] > 0 ? a->excess[limit] * (1 + ROUNDING) : 0;
}

void annealing_end(struct annealing *a)
{
    const broker_index *places = a->best;
    for (int r = 0; r < a->s->partition_count; places += 1 + a->partitions[r++].row.size)
        for (struct step step = {.partition = r}; step_towards(&a->s->partitions[r], places, &step);)
            search_take(a->s, step);
    arena_free(a->arena);
}
