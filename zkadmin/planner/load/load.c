/* The order of the search by load: pour, trade at falling prices, kick what is stuck, and take back what proved
 * needless. Where a band cannot be met, the search is run again on its own result until that changes nothing, which is
 * just what planning again would do. */
#include "planner/load/search.h"
#include "planner/problem.h"

#include <math.h>

/* A unit of cost is one broker's share of bytes. At the first price, bytes are worth copying until they are just inside
 * their band; at the last, nearly any gain is worth its copy. */
static const double FIRST_PRICE = 30, LAST_PRICE = 0.1, BUDGET_PRICE = 5000;
static const double COPY_COST = 0.02, LEADER_COST = 0.1;       /* beside the bytes, in replicas of the mean size */
static const double CLEAR_GAIN = 0.1;                          /* of the penalty */
static const double RANKS[GAUGES] = {4, 6, 5, 0.3, 0.2, 1000}; /* per width, which for bytes is the narrowest */
enum { INSISTENCE = 200 };

static const struct effort QUICK = {.partners = 4, .sample = 64, .leads = 16};
static const struct effort THOROUGH = {.partners = 6, .sample = 96, .leads = 32};
static const struct effort CHOOSY = {.partners = 2, .sample = 256, .leads = 4};

/* The work that one stage may do. */
static int64_t allowance(const struct search *s)
{
    return 5000000 + 100 * (int64_t)s->piece_count;
}

/* Under a limit on copies it is they that are dear, and not their bytes. */
static void set_costs(struct search *s, bool by_copies)
{
    double bytes = 0, replicas = 0, brokers = fmax(1, (double)s->bands->brokers.count);
    VEC_EACH (broker, &s->bands->brokers) {
        bytes += broker->bands[MEASURE_BYTES].share / brokers;
        replicas += broker->bands[MEASURE_REPLICAS].share / brokers;
    }
    s->byte_cost = (by_copies ? COPY_COST : 1) / fmax(1, bytes);
    s->copy_cost = (by_copies ? 1 : COPY_COST) / fmax(1, replicas);
    s->leader_cost = LEADER_COST / fmax(1, replicas);
}

/* At first all bands weigh alike, which makes for the smoothest way. Only if they conflict does their order count. */
static void set_ranks(struct search *s, bool in_order)
{
    for (int g = 0; g < GAUGES; g++)
        s->rank[g] = in_order || g == GAUGE_ARRIVALS ? RANKS[g] : 1;
    s->topic_rank = s->problem->goal->even_topics ? 100 : in_order ? 0.3 : 0.5;
    s->edge = in_order ? 2 : 0.5;
}

/* Until every broker is inside its bands, or finds nothing more at this price. They take turns. */
static void trade_at(struct search *s, struct market *market, double price, struct effort effort, int64_t most_work)
{
    bool stuck[MOST_BROKERS] = {0};
    s->price = price;
    for (bool traded = true; traded && s->work < most_work;) {
        traded = false;
        for (int b = 0; b < s->host_count; b++) {
            if (stuck[b] || !host_is_outside(&s->hosts[b]))
                continue;
            double penalty = host_penalty(s, b);
            stuck[b] = -trade(market, b, effort) <= 1e-6 * penalty;
            traded |= !stuck[b];
        }
    }
}

static void resolve_conflicts(struct search *s, struct market *market)
{
    for (double before = INFINITY, now; !search_is_done(s) && (now = search_penalty(s)) < (1 - CLEAR_GAIN) * before;) {
        before = now;
        trade_at(s, market, LAST_PRICE, THOROUGH, s->work + allowance(s));
        kick_outsiders(s, market, s->work + allowance(s));
    }
}

static bool is_even(const struct search *s, enum measure m)
{
    for (int b = 0; b < s->host_count; b++)
        if (gauge_is_outside(&s->hosts[b].gauges[m]))
            return false;
    return true;
}

/* Ranks make a compromise, which is right where no band can be met. If that of the bytes can, it gives way to none. */
static void insist_on_bytes(struct search *s, struct market *market)
{
    size_t mark = s->journal.count;
    if (is_even(s, MEASURE_BYTES))
        return;
    s->rank[MEASURE_BYTES] *= INSISTENCE;
    resolve_conflicts(s, market);
    if (is_even(s, MEASURE_BYTES))
        return;
    search_undo(s, mark);
    set_ranks(s, true);
}

/* Only counts or topics are left outside. They rank too low to be worth a large copy or the margins of the other bands,
 * but meeting every band is. */
static void insist_on_all(struct search *s, struct market *market)
{
    size_t mark = s->journal.count;
    if (search_is_done(s) || !is_even(s, MEASURE_BYTES) || !is_even(s, MEASURE_BYTES_IN) || !is_even(s, MEASURE_LED))
        return;
    s->rank[MEASURE_REPLICAS] = s->rank[MEASURE_LEADERS] = s->rank[MEASURE_LED];
    s->topic_rank = fmax(s->topic_rank, s->rank[MEASURE_LED]);
    resolve_conflicts(s, market);
    if (!search_is_done(s))
        search_undo(s, mark);
    set_ranks(s, true);
}

static void search_freely(struct search *s, struct market *market)
{
    set_ranks(s, false);
    pour_surplus(s);
    double price = FIRST_PRICE;
    while (price > LAST_PRICE && !search_is_done(s)) {
        trade_at(s, market, price, QUICK, 10 * allowance(s));
        price /= 3;
    }
    set_ranks(s, true);
    resolve_conflicts(s, market);
    insist_on_bytes(s, market);
    insist_on_all(s, market);
    take_back_needless(s);
}

/* The price begins so high that only the very best steps pay, and falls slowly until the budget is spent. Such steps
 * would heap the busiest topic on the emptiest broker, and a later plan would have to undo that. */
static void search_within_budget(struct search *s, struct market *market)
{
    set_ranks(s, false);
    s->edge = 0;
    s->guards_topics = true;
    if (s->copy_cost < s->leader_cost) /* else few large copies serve best */
        pour_surplus(s);
    double price = BUDGET_PRICE;
    for (int b = 0; b < s->host_count; b++)
        price = fmax(price, BUDGET_PRICE * sqrt(host_penalty(s, b)));
    for (int64_t left = allowance(s); price > LAST_PRICE && left > 0 && !search_is_done(s);) {
        bool is_spent = s->spent.bytes > 0.99 * s->budget.bytes || s->spent.copies >= s->budget.copies;
        int64_t work = s->work;
        trade_at(s, market, price, CHOOSY, work + (is_spent ? left : 10 * allowance(s)));
        left -= is_spent ? s->work - work : 0;
        price /= 1.5;
    }
    take_back_needless(s);
}

struct stock {
    double penalty;
    double excess[GAUGES + 1]; /* widths outside the bands; the last is of the topics */
};

static struct stock take_stock(struct search *s)
{
    set_ranks(s, true);
    struct stock all = {.penalty = search_penalty(s)};
    for (const struct host *host = s->hosts; host < s->hosts + s->host_count; host++) {
        for (int g = 0; g < GAUGES; g++) {
            const struct gauge *gauge = &host->gauges[g];
            all.excess[g] += fmax(0, fmax(gauge->value - gauge->high, gauge->low - gauge->value)) * gauge->per_width;
        }
        all.excess[GAUGES] += host->topic_excess;
    }
    return all;
}

/* This orders all layouts, so searching again and again comes to an end. */
static bool is_better(const struct stock *after, const struct stock *before, bool if_only_a_little)
{
    if ((after->excess[GAUGE_ARRIVALS] == 0) != (before->excess[GAUGE_ARRIVALS] == 0))
        return after->excess[GAUGE_ARRIVALS] == 0;
    if ((after->excess[MEASURE_BYTES] == 0) != (before->excess[MEASURE_BYTES] == 0))
        return after->excess[MEASURE_BYTES] == 0;
    bool is_clear = if_only_a_little || after->penalty < (1 - CLEAR_GAIN) * before->penalty;
    for (int g = 0; g <= GAUGES; g++)
        is_clear |= after->excess[g] < before->excess[g] / 2;
    return is_clear && after->penalty < before->penalty;
}

/* Searches, and keeps the result if it meets every band, or comes clearly nearer. Else nothing is worth a move. */
static bool improve(struct search *s, struct market *market, void (*search)(struct search *, struct market *))
{
    bool takes_any_gain = s->spent.copies > 0 || search != search_freely;
    s->random = 0;
    s->work = 0;
    s->journal.count = 0;
    search_list_pieces(s);
    struct stock before = take_stock(s);
    search(s, market);
    struct stock after = take_stock(s);
    if (search_is_done(s) || is_better(&after, &before, takes_any_gain))
        return true;
    search_undo(s, 0);
    return false;
}

/* Where the plan without a limit is within it, the limit changes nothing. */
static enum load_limit balance(struct search *s)
{
    const struct goal *goal = s->problem->goal;
    struct market *market = market_new(s);
    struct expense budget = s->budget;
    s->budget = (struct expense){.bytes = INFINITY, .copies = INT32_MAX};
    set_costs(s, false);
    bool changed = improve(s, market, search_freely) || s->spent.copies > 0 || goal->replication_factor > 0;
    if (s->spent.bytes > budget.bytes || s->spent.copies > budget.copies) {
        bool by_copies = s->spent.bytes == 0 || (double)budget.copies / s->spent.copies < budget.bytes / s->spent.bytes;
        search_undo(s, 0);
        s->budget = budget;
        set_costs(s, by_copies);
        improve(s, market, search_within_budget);
        return by_copies ? LIMIT_COPIES : LIMIT_BYTES;
    }
    if (goal->max_bytes > 0 || goal->limits_copies || (goal_keeps_replicas(goal) && !goal->leaders_only))
        return LIMIT_NONE;
    while (changed && !search_is_done(s)) {
        search_begin_again(s);
        changed = improve(s, market, search_freely);
    }
    return LIMIT_NONE;
}

/* What the brokers lack of their shares before the plan. */
static int64_t shortfall(const struct search *s)
{
    double total = 0;
    for (const struct host *host = s->hosts; host < s->hosts + s->host_count; host++) {
        const struct gauge *bytes = &host->gauges[MEASURE_BYTES];
        total += host->open ? fmax(0, bytes->share - bytes->value + host->gauges[GAUGE_ARRIVALS].value) : 0;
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
    planned->load_limit = search_is_done(s) ? LIMIT_NONE : balance(s);
    if (planned->load_limit == LIMIT_NONE && s->left_crowded)
        planned->load_limit = LIMIT_BYTES;
    if (planned->load_limit == LIMIT_NONE && s->met_capacity && !search_is_done(s))
        planned->load_limit = LIMIT_CAPACITY;
    planned->racks_force_skew = evens && planned->load_limit == LIMIT_NONE && racks_force_skew(s);
}

const broker_index *balance_load(struct problem *p, struct planned *planned, bool *ends_even, struct error *err)
{
    struct arena *arena = arena_new();
    struct search *s = search_pose(arena, p, err);
    broker_index *leaders = NULL;
    if (s) {
        solve(s, planned);
        *ends_even = search_is_done(s) && !s->eased;
        leaders = ARENA_NEW(p->arena, broker_index, s->piece_count);
        for (int r = 0; r < s->piece_count; r++) {
            struct row *row = &p->layout.rows[r];
            memcpy(row->at, s->pieces[r].row.at, (size_t)row->size * sizeof *row->at);
            leaders[r] = s->pieces[r].leader;
        }
    }
    arena_free(arena);
    return leaders;
}
