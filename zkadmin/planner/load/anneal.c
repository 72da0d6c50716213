/* On a small cluster a few large partitions decide what a plan costs, and the first way into the bands that single
 * steps find can copy several times what the best does. So this anneals: it takes random steps, also some that cost or
 * that leave a band, and ever fewer of those as it cools. Large partitions settle first, and smaller ones then fill the
 * gaps. The search gets only the cheapest layout that was seen within the bands. */
#include "model/bounds.h"
#include "planner/load/annealing.h"
#include "planner/load/steps.h"

#include <math.h>

enum {
    /* With more partitions, small ones abound, and single steps do nearly as well; and then just as well. */
    FEW_PARTITIONS = 400,
    MOST_PARTITIONS = 2000,
    MOST_ANNEALED_BROKERS = 64,

    STAGES = 100,                /* of one run, each with its own heat and weights */
    TRIALS_PER_PARTITION = 2500, /* in one run, */
    MOST_TRIALS = 500000,        /* which so takes a few hundredths of a second */
    CONFIRMATIONS = 4,           /* hot runs that end near the best cost: then there is hardly a much better one */
    MOST_ROUNDS = 20,
    FEW_ROUNDS = 2,           /* for many partitions; and where bands conflict, since that search is repeated */
    MOST_ROUNDS_IN_VAIN = 10, /* with no layout inside the bands */
};

/* Heat is in parts of the best cost so far: a hot run forgets where the
 * large partitions were, a warm one rearranges the smaller ones, and a cold one takes back leaders and tiny copies. */
static const double HOT = 0.1, WARM = 0.02, COLD = 0.001, LEAST_SCALE = 0.1;
/* The weight of a band begins at 1, where leaving it gains about what it costs, and grows in the course of a run. On
 * top of that it rises after each stage that ends outside, slowly, or the large partitions would freeze while it is
 * hot; and it falls after each other. */
static const double WEIGHT_GROWTH = 3, WEIGHT_RISE = 1.03, WEIGHT_FALL = 1.1, LEAST_WEIGHT = 0.3;
/* After a hot run that ends outside, the next is hotter and minds the bands more. */
static const double STRICTER = 1.5, MOST_STRICT = 8;
/* Where bands conflict: what may be copied to take a share of excess away, for each unit of its rank; and how fast that
 * grows with the excess, so that the worst broker is helped first. */
static const double PRICE_OF_RANK = 2, CURVE = 10;
static const double HOPELESS = 0.3; /* the excess that two hot runs must get below, or no more are made */
static const double NEAR = 1.1;     /* to another cost, or to an excess that cannot be avoided */

/* From the best layout so far. */
static void run(struct annealing *a, double first_heat, double last_heat, double strictness)
{
    int64_t trials = least(MOST_TRIALS, TRIALS_PER_PARTITION * (int64_t)a->by_size.count);
    double factor[LIMITS];
    for (int limit = 0; limit < LIMITS; limit++)
        factor[limit] = 1;
    annealing_go_to_best(a);
    for (int stage = 0; stage < STAGES; stage++) {
        double progress = (double)stage / STAGES;
        for (int limit = 0; limit < LIMITS; limit++) {
            factor[limit] = annealing_is_beyond(a, limit) ? factor[limit] * WEIGHT_RISE
                                                          : fmax(LEAST_WEIGHT, factor[limit] / WEIGHT_FALL);
            a->weight[limit] = a->stiffness * strictness * factor[limit] * pow(WEIGHT_GROWTH, progress);
        }
        if (stage == STAGES / 4)
            a->run_cost = INFINITY;
        annealing_try(a, trials / STAGES, strictness * first_heat * pow(last_heat / first_heat, progress));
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
    annealing_end(a);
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
        a.allowed[limit] = is_fixed ? annealing_excess(&a, limit) : INFINITY;
        a.price[limit] = is_fixed ? 0 : PRICE_OF_RANK * (limit == OF_TOPICS ? s->topic_rank : s->rank[limit]);
        a.stiffness = fmax(a.stiffness, a.price[limit]);
    }
    anneal(&a, a.cost + annealing_price(&a), FEW_ROUNDS);
}

void anneal_for_cost(struct search *s)
{
    if (!suits_annealing(s, MOST_PARTITIONS) || copies_little(s))
        return;
    struct annealing a = annealing_of(s, CURVE);
    for (int limit = 0; limit < LIMITS; limit++)
        a.allowed[limit] = annealing_excess(&a, limit) * (limit < WEIGHED ? NEAR : 1);
    anneal(&a, a.cost, FEW_ROUNDS);
}
