/* The order of the search by load: pour, trade at falling prices, kick what is stuck, and take back what proved
 * needless. Where a band cannot be met, the search is run again on its own result until that changes nothing, which is
 * just what planning again would do. */
#include "planner/load.h"

#include "planner/load_search.h"
#include "planner/problem.h"

#include <math.h>

enum { MOST_REPAIRS = 12 };
/* A unit of cost is one broker's share of bytes. */
#define FIRST_PRICE 30
#define LAST_PRICE 0.1
#define PRICE_STEP 3

static void set_costs(struct search *s)
{
    double bytes = 0, replicas = 0, brokers = fmax(1, (double)s->bands->brokers.count);
    VEC_EACH (broker, &s->bands->brokers) {
        bytes += broker->bands[MEASURE_BYTES].share / brokers;
        replicas += broker->bands[MEASURE_REPLICAS].share / brokers;
    }
    s->byte_cost = 1 / fmax(1, bytes);
    s->copy_cost = 0.02 / fmax(1, replicas);
    s->leader_cost = 0.1 / fmax(1, replicas);
}

/* At first all bands weigh alike, which makes for the smoothest way. Only if they conflict does their order count. */
static void set_ranks(struct search *s, bool in_order)
{
    const double RANKS[GAUGES] = {8, 6, 4, 0.3, 0.2, 1000};
    for (int g = 0; g < GAUGES; g++)
        s->rank[g] = in_order || g == GAUGE_ARRIVALS ? RANKS[g] : 1;
    s->topic_rank = s->problem->goal->even_topics ? 100 : in_order ? 0.3 : 0.5;
    s->edge = in_order ? 4 : 0.5;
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
            stuck[b] = -trade(market, b, effort, NOWHERE) <= 1e-6 * penalty;
            traded |= !stuck[b];
        }
    }
}

/* The broker that the steps since `mark` have hurt most, against `before`; or NOWHERE. */
static int most_hurt(struct search *s, const double *before, const bool *given_up)
{
    int worst = NOWHERE;
    double most = 1e-9;
    for (int b = 0; b < s->host_count; b++) {
        double hurt = !given_up[b] && host_is_outside(&s->hosts[b]) ? host_penalty(s, b) - before[b] : 0;
        if (hurt > most) {
            most = hurt;
            worst = b;
        }
    }
    s->work += s->host_count;
    return worst;
}

/* Forces a step that helps the broker, lets those whom it hurts recover, and keeps the whole only if it pays. */
static double kick_and_repair(struct search *s, struct market *market, int broker)
{
    double before[MOST_BROKERS], change = 0, cost = search_cost(s, s->spent);
    bool given_up[MOST_BROKERS];
    for (int b = 0; b < s->host_count; b++) {
        before[b] = b == broker ? 0 : host_penalty(s, b);
        given_up[b] = false;
    }
    size_t mark = s->journal.count;
    int piece = kick(market, broker, &change);
    if (piece == NOWHERE)
        return 0;
    for (int i = 0, hurt; i < MOST_REPAIRS && (hurt = most_hurt(s, before, given_up)) != NOWHERE; i++) {
        double repair = trade(market, hurt, (struct effort){2, 48, 8}, piece);
        given_up[hurt] = repair == 0;
        change += repair;
    }
    if (change + s->price * (search_cost(s, s->spent) - cost) < -1e-6)
        return change;
    search_undo(s, mark);
    return 0;
}

static int draw_outsider(struct search *s)
{
    int drawn = NOWHERE;
    for (int b = 0, seen = 0; b < s->host_count; b++)
        if (host_is_outside(&s->hosts[b]) && search_random(s, (uint32_t)++seen) == 0)
            drawn = b;
    s->work += s->host_count + 16;
    return drawn;
}

static void kick_until(struct search *s, struct market *market, int64_t patience, int64_t most_work)
{
    int64_t last_gain = s->work;
    double penalty = search_penalty(s), gained = 0;
    for (int b; s->work - last_gain < patience && s->work < most_work && (b = draw_outsider(s)) != NOWHERE;) {
        gained -= kick_and_repair(s, market, b);
        if (gained > 0.01 * penalty) {
            last_gain = s->work;
            penalty -= gained;
            gained = 0;
        }
    }
}

static int count_outside(const struct search *s, const broker_index *brokers, size_t count)
{
    int outside = 0;
    for (size_t i = 0; i < count; i++)
        outside += brokers[i] != NOWHERE && host_is_outside(&s->hosts[brokers[i]]);
    return outside;
}

static bool take_if_harmless(struct search *s, struct step step)
{
    const struct piece *piece = &s->pieces[step.piece];
    if (step.leader != piece->leader && (piece->keeps_leader || !piece_may_be_led_by(s, piece, step.leader)))
        return false;
    size_t mark = s->journal.count;
    const broker_index touched[] = {step.from, step.to, step.leader, piece->leader};
    int outside = count_outside(s, touched, COUNT_OF(touched));
    if (search_take(s, step) <= 0 && count_outside(s, touched, COUNT_OF(touched)) <= outside)
        return true;
    search_undo(s, mark);
    return false;
}

static void take_back_copy(struct search *s, int index, int slot)
{
    const struct piece *piece = &s->pieces[index];
    const struct row *row = &piece->row;
    for (int h = 0; h < row->home_count && is_guest(piece, row->at[slot]); h++) {
        struct step step = {index, row->at[slot], row_homes(row)[h], piece->leader};
        if (!piece_may_move(s, piece, step.from, step.to))
            continue;
        if (step.from == piece->leader)
            step.leader = row_occupies(row, row->leader) ? row->leader : step.to;
        take_if_harmless(s, step);
    }
}

static void take_back_needless(struct search *s)
{
    for (int r = 0; r < s->piece_count; r++) {
        const struct piece *piece = &s->pieces[r];
        for (int slot = piece->row.pinned; slot < piece->row.size; slot++)
            take_back_copy(s, r, slot);
        if (piece->leader != piece->row.leader && row_occupies(&piece->row, piece->row.leader))
            take_if_harmless(s, (struct step){r, NOWHERE, NOWHERE, piece->row.leader});
    }
}

static void trade_down(struct search *s, struct market *market, double price, int64_t most_work)
{
    for (; price > LAST_PRICE && !search_is_done(s); price /= PRICE_STEP) {
        trade_at(s, market, price, (struct effort){4, 64, 16}, most_work);
    }
}

static void resolve_conflicts(struct search *s, struct market *market, int64_t allowance)
{
    set_ranks(s, true);
    if (search_is_done(s))
        return;
    trade_at(s, market, LAST_PRICE, (struct effort){8, 128, 32}, s->work + allowance);
    kick_until(s, market, (int64_t)fmin(1e6, 2000 * s->piece_count), s->work + allowance);
}

static int64_t allowance_of(const struct search *s)
{
    return (int64_t)5e6 + 100 * (int64_t)s->piece_count;
}

static void search_freely(struct search *s, struct market *market)
{
    set_ranks(s, false);
    pour_surplus(s);
    trade_down(s, market, FIRST_PRICE, 10 * allowance_of(s));
    resolve_conflicts(s, market, allowance_of(s));
    take_back_needless(s);
}

/* The price begins so high that only the very best steps pay, and falls slowly, until the budget is spent. */
static void search_within_budget(struct search *s, struct market *market)
{
    set_ranks(s, false);
    s->edge = 0;
    double steepest = 1;
    for (int b = 0; b < s->host_count; b++)
        steepest = fmax(steepest, sqrt(host_penalty(s, b)));
    double price = 5000 * steepest;
    for (; price > LAST_PRICE && !search_is_done(s); price /= 1.5)
        trade_at(s, market, price, (struct effort){2, 256, 4}, 10 * allowance_of(s));
    take_back_needless(s);
}

static void start(struct search *s)
{
    s->random = 0;
    s->work = 0;
    s->journal.count = 0;
    search_list_pieces(s);
}

/* How far each measure is outside, in widths; and last, the topics. */
static void measure_excess(const struct search *s, double *excess)
{
    memset(excess, 0, (GAUGES + 1) * sizeof *excess);
    for (const struct host *host = s->hosts; host < s->hosts + s->host_count; host++) {
        for (int g = 0; g < GAUGES; g++) {
            const struct gauge *gauge = &host->gauges[g];
            excess[g] += fmax(0, fmax(gauge->value - gauge->high, gauge->low - gauge->value)) * gauge->per_width;
        }
        excess[GAUGES] += host->topic_excess;
    }
}

/* Searches, and keeps the result if it meets every band, or comes clearly nearer. Else nothing is worth a move. */
static bool improve(struct search *s, struct market *market, void (*search)(struct search *, struct market *))
{
    double before[GAUGES + 1], after[GAUGES + 1];
    bool is_forced = s->spent.copies > 0;
    start(s);
    set_ranks(s, true);
    double penalty = search_penalty(s);
    measure_excess(s, before);
    search(s, market);
    set_ranks(s, true);
    measure_excess(s, after);
    double gain = penalty - search_penalty(s);
    bool is_clear = is_forced || search != search_freely || gain > 0.1 * penalty;
    for (int g = 0; g <= GAUGES; g++)
        is_clear |= before[g] > 0 && after[g] < before[g] / 2 && g < WEIGHED;
    if (search_is_done(s) || (gain > 0 && is_clear))
        return true;
    search_undo(s, 0);
    return false;
}

static enum load_limit limit_passed(const struct search *s, struct expense budget)
{
    return s->spent.bytes > budget.bytes ? LIMIT_BYTES : s->spent.copies > budget.copies ? LIMIT_COPIES : LIMIT_NONE;
}

/* Where the plan without a limit is within it, the limit changes nothing. */
static enum load_limit balance(struct search *s)
{
    struct market *market = market_new(s);
    struct expense budget = s->budget;
    s->budget = (struct expense){.bytes = INFINITY, .copies = INT32_MAX};
    set_costs(s);
    bool improved = improve(s, market, search_freely);
    enum load_limit limit = limit_passed(s, budget);
    if (limit != LIMIT_NONE) {
        search_undo(s, 0);
        s->budget = budget;
        if (limit == LIMIT_COPIES) {
            s->copy_cost *= 50;
            s->byte_cost /= 50;
        }
        improve(s, market, search_within_budget);
        return limit;
    }
    const struct goal *goal = s->problem->goal;
    if (goal->max_bytes > 0 || goal->limits_copies || (goal_keeps_replicas(goal) && !goal->leaders_only))
        return LIMIT_NONE;
    for (improved |= s->spent.copies > 0 || goal->replication_factor > 0; improved && !search_is_done(s);) {
        search_begin_again(s);
        improved = improve(s, market, search_freely);
    }
    return LIMIT_NONE;
}

/* Whether a broker lacks bytes for which it has no room while the old replicas are still there. */
static bool lacks_room(const struct search *s)
{
    for (const struct host *host = s->hosts; host < s->hosts + s->host_count; host++) {
        const struct gauge *bytes = &host->gauges[MEASURE_BYTES], *arrivals = &host->gauges[GAUGE_ARRIVALS];
        if (arrivals->high - arrivals->value < fmax(bytes->low - bytes->value, 0) + 0.05 * bytes->share)
            return true;
    }
    return false;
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

const broker_index *balance_load(struct problem *p, struct planned *planned, bool *ends_even, struct error *err)
{
    struct arena *arena = arena_new();
    struct search *s = search_pose(arena, p, err);
    broker_index *leaders = s ? ARENA_NEW(p->arena, broker_index, s->piece_count) : NULL;
    if (s) {
        bool evens = !goal_keeps_replicas(p->goal);
        planned->bytes_lower_bound = evens ? shortfall(s) : 0;
        planned->load_limit = search_is_done(s) ? LIMIT_NONE : balance(s);
        *ends_even = search_is_done(s);
        if (planned->load_limit == LIMIT_NONE && s->met_budget)
            planned->load_limit = LIMIT_BYTES;
        if (planned->load_limit == LIMIT_NONE && !*ends_even && !goal_copies_nothing(p->goal) && lacks_room(s))
            planned->load_limit = LIMIT_CAPACITY;
        planned->racks_force_skew = evens && planned->load_limit == LIMIT_NONE && racks_force_skew(s);
        for (int r = 0; r < s->piece_count; r++) {
            struct row *row = &p->layout.rows[r];
            memcpy(row->at, s->pieces[r].row.at, (size_t)row->size * sizeof *row->at);
            leaders[r] = s->pieces[r].leader;
        }
    }
    arena_free(arena);
    return leaders;
}
