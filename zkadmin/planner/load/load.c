/* The order of the search by load: most copies in one pass, single steps and swaps at falling prices, chains where
 * those are stuck, and last the taking back of what proved needless. Where a band cannot be met, the search is run
 * again on its own result until that changes nothing, which is just what planning again would do. */
#include "planner/load/load.h"

#include "planner/load/steps.h"
#include "planner/setup.h"

#include <math.h>

/* A unit of cost is one broker's share of bytes. At the first price, bytes are worth copying until they are just inside
 * their band; at the last, nearly any gain is worth its copy. At a budget's first price only the very best steps pay.
 */
static const double FIRST_PRICE = 30, LAST_PRICE = 0.1, BUDGET_PRICE = 5000;
/* Before those, only steps pay that relieve far more than they copy, as a small and busy partition does. Looking
 * for them is not worth its time in a plan that makes many copies anyway. */
static const double CHOOSY_PRICE = 810;
enum { MANY_COPIES = 5000 };
/* What a price is divided by in each round. Under a budget it falls slowly, since the order decides what is left out.
 */
static const double PRICE_FALL = 3, BUDGET_PRICE_FALL = 1.5;
static const double COPY_COST = 0.02, LEADER_COST = 0.1; /* beside the bytes, in replicas of the mean size */
static const double CLEAR_GAIN = 0.1;   /* of the penalty: less is not worth a plan, or another round */
static const double NEARLY_EVEN = 0.1;  /* shares that all brokers together are beyond their drift */
static const double NO_PROGRESS = 1e-6; /* of a broker's penalty: a smaller gain is an error of arithmetic */
static const double BUDGET_SPENT =
    0.99; /* of its bytes: the rest fits few partitions, so the search for them is short */

/* Where bands conflict, what one width outside each weighs. */
static const double RANKS[GAUGES] = {
    [MEASURE_BYTES] = 4,      /* comes first all the same, since its band is the narrowest */
    [MEASURE_BYTES_IN] = 6,   /* every replica pays for it */
    [MEASURE_LED] = 5,        /* only the leader does */
    [MEASURE_REPLICAS] = 0.3, /* counts only stand in for load that is not measured */
    [MEASURE_LEADERS] = 0.2,  /* and leaders are the cheapest to change later */
    [GAUGE_ARRIVALS] = 1000,  /* a full disk stops a broker */
};
/* One replica outside its topic's band weighs like counts, unless --even-topics puts it above all bands. */
static const double TOPIC_RANK = 0.5, TOPIC_RANK_IN_CONFLICT = 0.3, TOPIC_RANK_FIRST = 100;
/* A square is flat near zero, so a linear term makes the last step into a band pay. */
static const double EDGE = 0.5, EDGE_IN_CONFLICT = 2;
static const double BYTES_FIRST = 200; /* times its rank: enough for bytes to outweigh all other bands together */

/* Most steps are easy to find; conflicts need a wider look; a budget wants the best of many partitions. */
static const struct effort QUICK = {.partners = 4, .sample = 64, .first_steps = 16};
static const struct effort THOROUGH = {.partners = 6, .sample = 96, .first_steps = 32, .always_leaders = true};
static const struct effort CHOOSY = {.partners = 2, .sample = 256, .first_steps = 4};

/* The work that one stage may do keeps a hopeless search to seconds. The main stage, which ends by itself, gets more.
 */
enum { BASE_WORK = 5000000, WORK_PER_PARTITION = 100, MAIN_STAGE = 10 };

enum { MOST_SHARINGS = 3 }; /* each changes the shares far less than the one before */

static int64_t allowance(const struct search *s)
{
    return BASE_WORK + WORK_PER_PARTITION * (int64_t)s->partition_count;
}

/* Under a limit on copies it is they that are dear, and not their bytes. */
static void set_costs(struct search *s, bool by_copies)
{
    double bytes = search_mean_share(s, MEASURE_BYTES), replicas = search_mean_share(s, MEASURE_REPLICAS);
    s->byte_cost = (by_copies ? COPY_COST : 1) / bytes;
    s->copy_cost = (by_copies ? 1 : COPY_COST) / replicas;
    s->leader_cost = LEADER_COST / replicas;
}

/* At first all bands weigh alike, which makes for the smoothest way. Only if they conflict does their order count. */
static void set_ranks(struct search *s, bool in_order)
{
    for (int g = 0; g < GAUGES; g++)
        s->rank[g] = in_order || g == GAUGE_ARRIVALS ? RANKS[g] : 1;
    s->topic_rank = s->problem->goal->even_topics ? TOPIC_RANK_FIRST : in_order ? TOPIC_RANK_IN_CONFLICT : TOPIC_RANK;
    s->edge = in_order ? EDGE_IN_CONFLICT : EDGE;
}

/* Until every broker is inside its bands, or finds nothing more at this price. They take turns. */
static void relieve_brokers(struct search *s, struct pair_search *pairs, double price, struct effort effort,
                            int64_t most_work)
{
    bool stuck[MOST_BROKERS] = {0};
    s->price = price;
    for (bool helped = true; helped && s->work < most_work;) {
        helped = false;
        for (int b = 0; b < s->broker_count; b++) {
            if (stuck[b] || !broker_is_outside(&s->brokers[b]))
                continue;
            double penalty = broker_penalty(s, b);
            stuck[b] = -relieve_broker(pairs, b, effort) <= NO_PROGRESS * penalty;
            helped |= !stuck[b];
        }
    }
}

static void resolve_conflicts(struct search *s, struct pair_search *pairs)
{
    for (double before = INFINITY, now; !search_is_done(s) && (now = search_penalty(s)) < (1 - CLEAR_GAIN) * before;) {
        before = now;
        relieve_brokers(s, pairs, LAST_PRICE, THOROUGH, s->work + allowance(s));
        try_chains(s, pairs, s->work + allowance(s));
    }
}

static bool is_even(const struct search *s, enum measure m)
{
    for (int b = 0; b < s->broker_count; b++)
        if (gauge_is_outside(&s->brokers[b].gauges[m]))
            return false;
    return true;
}

/* Ranks make a compromise, which is right where no band can be met. If that of the bytes can, it gives way to none. */
static void put_bytes_first(struct search *s, struct pair_search *pairs)
{
    size_t mark = s->journal.count;
    if (is_even(s, MEASURE_BYTES))
        return;
    s->rank[MEASURE_BYTES] *= BYTES_FIRST;
    resolve_conflicts(s, pairs);
    if (is_even(s, MEASURE_BYTES))
        return;
    search_undo(s, mark);
    set_ranks(s, true);
}

/* Only counts or topics are left outside. They rank too low to be worth a large copy or the margins of the other bands,
 * but meeting every band is. */
static void meet_last_bands(struct search *s, struct pair_search *pairs)
{
    size_t mark = s->journal.count;
    if (search_is_done(s) || !is_even(s, MEASURE_BYTES) || !is_even(s, MEASURE_BYTES_IN) || !is_even(s, MEASURE_LED))
        return;
    s->rank[MEASURE_REPLICAS] = s->rank[MEASURE_LEADERS] = s->rank[MEASURE_LED];
    s->topic_rank = fmax(s->topic_rank, s->rank[MEASURE_LED]);
    resolve_conflicts(s, pairs);
    if (!search_is_done(s))
        search_undo(s, mark);
    set_ranks(s, true);
}

static void relieve_at_falling_prices(struct search *s, struct pair_search *pairs)
{
    set_ranks(s, false);
    double price = s->spent.copies < MANY_COPIES ? CHOOSY_PRICE : FIRST_PRICE;
    while (price > LAST_PRICE && !search_is_done(s)) {
        relieve_brokers(s, pairs, price, price > FIRST_PRICE ? CHOOSY : QUICK, MAIN_STAGE * allowance(s));
        price /= PRICE_FALL;
    }
    set_ranks(s, true);
}

static void take_all_back(struct search *s)
{
    search_undo(s, 0);
    share_bytes_anew(s);
}

/* Or the uneven counts that were there before, where the load was nearly even: those an earlier plan had to leave. */
static bool only_drift_remains(const struct search *s, const struct standing *before)
{
    struct standing after = standing_of(s);
    return !is_reason_for_plan(&after) ||
           (before->excess[MEASURE_LED] < NEARLY_EVEN && after.excess[OF_TOPICS] <= before->excess[OF_TOPICS] &&
            after.excess[MEASURE_LEADERS] <= before->excess[MEASURE_LEADERS]);
}

/* Where only what is led calls for a plan, as after a burst, new leaders may do. */
static bool is_helped_by_leaders(struct search *s, struct pair_search *pairs)
{
    struct standing before = standing_of(s);
    if (s->is_forced || !before.bytes_are_even || before.excess[MEASURE_BYTES_IN] > 0 ||
        before.excess[MEASURE_REPLICAS] > 0 || before.excess[MEASURE_LED] == 0)
        return false;
    struct expense budget = s->budget;
    s->budget.copies = 0;
    relieve_at_falling_prices(s, pairs);
    take_back_needless(s);
    s->budget = budget;
    if (is_even(s, MEASURE_LED) && (search_is_done(s) || only_drift_remains(s, &before)))
        return true;
    take_all_back(s);
    return false;
}

static void search_freely(struct search *s, struct pair_search *pairs)
{
    if (is_helped_by_leaders(s, pairs))
        return;
    set_ranks(s, false);
    move_oversized_replicas(s);
    move_in_bulk(s);
    share_bytes_anew(s);
    relieve_at_falling_prices(s, pairs);
    share_bytes_anew(s);
    take_back_needless(s);
    anneal_into_bands(s);
    if (!search_is_done(s)) {
        resolve_conflicts(s, pairs);
        put_bytes_first(s, pairs);
        meet_last_bands(s, pairs);
        take_back_needless(s);
        anneal_for_evenness(s);
        anneal_for_cost(s);
    }
    for (int round = 0; share_bytes_anew(s) && round < MOST_SHARINGS && !is_even(s, MEASURE_BYTES); round++) {
        resolve_conflicts(s, pairs);
        put_bytes_first(s, pairs);
    }
}

/* The price begins so high that only the very best steps pay, and falls slowly until the budget is spent. Such steps
 * would heap the busiest topic on the emptiest broker, and a later plan would have to undo that. */
static void search_within_budget(struct search *s, struct pair_search *pairs)
{
    set_ranks(s, false);
    s->edge = 0;
    s->guards_topics = true;
    move_oversized_replicas(s);
    if (s->copy_cost < s->leader_cost) /* else few large copies serve best */
        move_in_bulk(s);
    double price = BUDGET_PRICE;
    for (int b = 0; b < s->broker_count; b++)
        price = fmax(price, BUDGET_PRICE * sqrt(broker_penalty(s, b)));
    for (int64_t left = allowance(s); price > LAST_PRICE && left > 0 && !search_is_done(s);) {
        bool is_spent = s->spent.bytes > BUDGET_SPENT * s->budget.bytes || s->spent.copies >= s->budget.copies;
        int64_t work = s->work;
        relieve_brokers(s, pairs, price, CHOOSY, work + (is_spent ? left : MAIN_STAGE * allowance(s)));
        left -= is_spent ? s->work - work : 0;
        share_bytes_anew(s);
        price /= BUDGET_PRICE_FALL;
    }
    take_back_needless(s);
}

static struct standing ranked_standing(struct search *s)
{
    set_ranks(s, true);
    return standing_of(s);
}

/* Searches, and keeps the result if it is worth its copies. */
static bool keep_if_worth_it(struct search *s, struct pair_search *pairs,
                             void (*search)(struct search *, struct pair_search *))
{
    bool is_free = s->is_forced || search != search_freely;
    s->random = 0;
    s->work = 0;
    s->journal.count = 0;
    struct standing before = ranked_standing(s);
    if (search_is_done(s) || (!is_free && !is_reason_for_plan(&before)))
        return false;
    search_list_partitions(s);
    search(s, pairs);
    relieve_full_brokers(s, false);
    struct standing after = ranked_standing(s);
    if (is_worth_it(s, &before, &after, is_free))
        return true;
    take_all_back(s);
    return false;
}

/* A nearly full broker is always worth its copies. */
static bool improve(struct search *s, struct pair_search *pairs)
{
    return keep_if_worth_it(s, pairs, search_freely) || relieve_full_brokers(s, false);
}

/* Where the plan without a limit is within it, the limit changes nothing. */
static enum load_limit balance(struct search *s)
{
    const struct goal *goal = s->problem->goal;
    struct pair_search *pairs = pair_search_new(s);
    struct expense budget = s->budget;
    s->budget = (struct expense){.bytes = INFINITY, .copies = INT32_MAX};
    set_costs(s, false);
    bool changed = improve(s, pairs) || s->spent.copies > 0 || goal->replication_factor > 0;
    if (s->spent.bytes > budget.bytes || s->spent.copies > budget.copies) {
        bool by_copies = s->spent.bytes == 0 || (double)budget.copies / s->spent.copies < budget.bytes / s->spent.bytes;
        take_all_back(s);
        s->budget = budget;
        set_costs(s, by_copies);
        relieve_full_brokers(s, true);
        keep_if_worth_it(s, pairs, search_within_budget);
        return by_copies ? LIMIT_COPIES : LIMIT_BYTES;
    }
    if (goal->max_bytes > 0 || goal->limits_copies || (goal_keeps_replicas(goal) && !goal->leaders_only))
        return LIMIT_NONE;
    while (changed && !search_is_done(s)) {
        search_begin_again(s);
        changed = improve(s, pairs);
    }
    return LIMIT_NONE;
}

/* What the brokers lack of their shares before the plan. */
static int64_t shortfall(const struct search *s)
{
    double total = 0;
    for (const struct broker_load *load = s->brokers; load < s->brokers + s->broker_count; load++) {
        const struct gauge *bytes = &load->gauges[MEASURE_BYTES];
        total += load->open ? fmax(0, bytes->share - bytes->value + load->gauges[GAUGE_ARRIVALS].value) : 0;
    }
    return total < (double)INT64_MAX ? llround(total) : INT64_MAX;
}

static bool racks_force_skew(const struct search *s)
{
    VEC_EACH (broker, &s->bands->brokers) {
        const struct band *band = &broker->bands[MEASURE_BYTES];
        if (s->bands->racks > 1 && fabs(band->share - band->even) > band->width)
            return true;
    }
    return false;
}

static void solve(struct search *s, struct planned *planned)
{
    bool evens = !goal_keeps_replicas(s->problem->goal);
    planned->bytes_lower_bound = evens ? shortfall(s) : 0;
    planned->load_limit = balance(s);
    planned->crowded_for_room = s->crowded_for_room;
    if (planned->load_limit == LIMIT_NONE && s->left_crowded)
        planned->load_limit = LIMIT_BYTES;
    if (planned->load_limit == LIMIT_NONE && (s->crowded_for_room > 0 || (s->met_capacity && !search_is_done(s))))
        planned->load_limit = LIMIT_CAPACITY;
    planned->racks_force_skew = evens && planned->load_limit == LIMIT_NONE && racks_force_skew(s);
}

/* The layout as it is before it is filled. */
static struct problem copy_problem(struct arena *arena, const struct problem *p)
{
    struct problem copy = *p;
    struct layout *layout = &copy.layout;
    layout->load = arena_copy(arena, layout->load, (size_t)layout->brokers, sizeof *layout->load);
    layout->rows = arena_copy(arena, layout->rows, (size_t)layout->row_count, sizeof *layout->rows);
    for (struct row *row = layout->rows; row < layout->rows + layout->row_count; row++)
        row->at = arena_copy(arena, row->at, (size_t)(row->size + row->home_count), sizeof *row->at);
    return copy;
}

/* The copies that spread partitions over racks are chosen first, and may use a limit up. They wait for the next plan if
 * nearly full brokers gain more without them. */
static struct search *let_racks_wait(struct search *s, struct problem *unfilled, struct planned *planned)
{
    bool lacks_copies = planned->load_limit == LIMIT_COPIES || s->layout->copies >= s->layout->most_copies;
    if ((!lacks_copies && planned->load_limit != LIMIT_BYTES) || fullness_of(s) == 0)
        return s;
    struct layout *layout = &unfilled->layout;
    const struct row *free_rows = arena_copy(s->arena, layout->rows, (size_t)layout->row_count, sizeof *layout->rows);
    fill_rows(s->arena, layout, 0);
    for (int r = 0; r < layout->row_count; r++)
        layout->rows[r].pinned = free_rows[r].pinned;
    struct error refusal;
    struct search *relief = layout->copies < s->layout->copies ? search_new(s->arena, unfilled, &refusal) : NULL;
    if (!relief)
        return s;
    set_ranks(relief, false);
    set_costs(relief, lacks_copies);
    if (!relieve_full_brokers(relief, false) || fullness_of(relief) >= fullness_of(s))
        return s;
    planned->load_limit = lacks_copies ? LIMIT_COPIES : LIMIT_BYTES;
    planned->racks_force_skew = false;
    return relief;
}

const broker_index *solve_by_load(struct problem *p, struct planned *planned, bool *uneven, struct error *err)
{
    struct arena *arena = arena_new();
    bool is_limited = p->goal->max_bytes > 0 || p->goal->limits_copies;
    struct problem unfilled = is_limited ? copy_problem(arena, p) : *p;
    problem_fill(p->arena, p);
    struct search *s = search_new(arena, p, err);
    broker_index *leaders = NULL;
    if (s) {
        share_bytes_anew(s);
        solve(s, planned);
        s = is_limited ? let_racks_wait(s, &unfilled, planned) : s;
        *uneven = (!search_is_done(s) || s->widened) && planned->load_limit == LIMIT_NONE &&
                  !p->goal->only_partitions && (p->goal->leaders_only || !goal_keeps_replicas(p->goal));
        leaders = ARENA_NEW(p->arena, broker_index, s->partition_count);
        for (int r = 0; r < s->partition_count; r++) {
            struct row *row = &p->layout.rows[r];
            memcpy(row->at, s->partitions[r].row.at, (size_t)row->size * sizeof *row->at);
            leaders[r] = s->partitions[r].leader;
        }
    }
    arena_free(arena);
    return leaders;
}
