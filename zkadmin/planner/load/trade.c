/* A broker that is outside a band turns to the partner that has most of what it lacks, or most room for what it has too
 * much of. The steps of a sample of both brokers' partitions are priced as offers. The best single offers are taken;
 * if none helps, the best pair, which may be a swap, a move with a change of leader, or two changes of leader. */
#include "planner/load/search.h"

#include <math.h>

enum { SIDES = 2, MOST_STEPS_A_VISIT = 8, MOST_LEADS = 64, MOST_REFUSALS = 4, KICK_SAMPLE = 48 };
static const double TRIFLE = 1e-7;

struct offer {
    struct step step;
    double turns[SIDES][GAUGES]; /* of the broker's gauges, and of its partner's */
    double rest;                 /* the change of all other penalties: topics, and the gauges of third brokers */
    double own_topics;           /* the broker's part in that */
    double cost;                 /* at the present price */
    double own, change;          /* of the broker's penalty, and of all */
    struct expense expense;
};

struct market {
    struct search *s;
    int sides[SIDES];
    int kicked;        /* the piece that must stay, or NOWHERE */
    double most_bytes; /* of a piece that may move */
    bool with_leaders;
    double penalty[SIDES]; /* of their gauges */
    VEC(struct offer) offers;
    bool *tried; /* partners */
};

struct market *market_new(struct search *s)
{
    struct market *market = ARENA_NEW(s->arena, struct market, 1);
    *market = (struct market){.s = s, .tried = ARENA_NEW(s->arena, bool, s->host_count)};
    market_release(market);
    return market;
}

void market_release(struct market *market)
{
    market->kicked = NOWHERE;
    market->most_bytes = INFINITY;
}

static const double STILL[GAUGES];

static inline double penalty_after(const struct market *m, int side, const double *turns, const double *more)
{
    const struct gauge *gauges = m->s->hosts[m->sides[side]].gauges;
    double penalty = 0;
    for (int g = 0; g < MEASURES; g++)
        penalty += gauge_penalty(m->s, &gauges[g], g, gauges[g].value + turns[g] + more[g]);
    const struct gauge *arrivals = &gauges[GAUGE_ARRIVALS]; /* more of them is for is_within_limits to refuse */
    if (arrivals->value > arrivals->high)
        penalty += gauge_penalty(m->s, arrivals, GAUGE_ARRIVALS,
                                 arrivals->value + turns[GAUGE_ARRIVALS] + more[GAUGE_ARRIVALS]);
    return penalty;
}

static void add_topic_change(const struct market *m, struct offer *offer, int broker, bool of_leaders, int by)
{
    const struct search *s = m->s;
    if (by < 0 && s->hosts[broker].topic_excess == 0 && !s->problem->goal->even_topics)
        return;
    double change = s->topic_rank * topic_change(s, &s->pieces[offer->step.piece], broker, of_leaders, by);
    offer->rest += change > 0 && s->guards_topics ? INFINITY : change;
    offer->own_topics += broker == m->sides[0] ? change : 0;
}

static void add_replica(const struct market *m, struct offer *offer, int broker, int by)
{
    const struct piece *piece = &m->s->pieces[offer->step.piece];
    double *turns = offer->turns[broker == m->sides[1]];
    turns[MEASURE_BYTES] = by * piece->weight[MEASURE_BYTES];
    turns[MEASURE_BYTES_IN] = by * piece->weight[MEASURE_BYTES_IN];
    turns[MEASURE_REPLICAS] = by;
    turns[GAUGE_ARRIVALS] = is_guest(piece, broker) ? by * piece->bytes : 0;
    add_topic_change(m, offer, broker, false, by);
}

static void add_leader(const struct market *m, struct offer *offer, int broker, int by)
{
    const struct search *s = m->s;
    double turns[] = {[MEASURE_LED] = by * s->pieces[offer->step.piece].weight[MEASURE_LED], [MEASURE_LEADERS] = by};
    for (int g = MEASURE_LED; g <= MEASURE_LEADERS; g += MEASURE_LEADERS - MEASURE_LED) {
        const struct gauge *gauge = &s->hosts[broker].gauges[g];
        if (broker == m->sides[0] || broker == m->sides[1])
            offer->turns[broker == m->sides[1]][g] = turns[g];
        else
            offer->rest +=
                gauge_penalty(s, gauge, g, gauge->value + turns[g]) - gauge_penalty(s, gauge, g, gauge->value);
    }
    add_topic_change(m, offer, broker, true, by);
}

/* `offer` holds the move, if there is one. */
static void offer_led_by(struct market *m, struct offer offer, int leader)
{
    struct search *s = m->s;
    const struct piece *piece = &s->pieces[offer.step.piece];
    offer.step.leader = (broker_index)leader;
    if (leader != piece->leader) {
        if (piece->keeps_leader || !piece_may_be_led_by(s, piece, leader))
            return;
        add_leader(m, &offer, piece->leader, -1);
        add_leader(m, &offer, leader, 1);
    }
    offer.expense = step_expense(s, offer.step);
    offer.cost = s->price * search_cost(s, offer.expense);
    VEC_PUSH(s->arena, &m->offers, offer);
}

static void offer_piece(struct market *m, int index, int side)
{
    const struct piece *piece = &m->s->pieces[index];
    const struct row *row = &piece->row;
    broker_index here = (broker_index)m->sides[side], there = (broker_index)m->sides[!side];
    if (m->with_leaders) {
        struct offer stays = {.step = {index, NOWHERE, NOWHERE}};
        for (int i = 0; i < row->size; i++)
            if (row->at[i] != piece->leader && (here == piece->leader || here == row->at[i]))
                offer_led_by(m, stays, row->at[i]);
    }
    if (piece->bytes > m->most_bytes || !piece_may_move(m->s, piece, here, there))
        return;
    struct offer moves = {.step = {index, here, there}};
    add_replica(m, &moves, here, -1);
    add_replica(m, &moves, there, 1);
    if (here != piece->leader)
        offer_led_by(m, moves, piece->leader);
    if (here == piece->leader || m->with_leaders)
        offer_led_by(m, moves, there);
    for (int i = 0; i < row->size && here == piece->leader; i++)
        if (row->at[i] != here && (m->with_leaders || row->at[i] == row->leader))
            offer_led_by(m, moves, row->at[i]);
}

/* Whether the broker has too much of the piece's topic, or the other side too little. */
static bool is_in_demand(const struct market *m, const struct piece *piece, int side)
{
    const struct search *s = m->s;
    int by = side == 0 ? -1 : 1;
    return topic_change(s, piece, m->sides[0], false, by) < 0 ||
           ((piece->leader == m->sides[0]) == (side == 0) && topic_change(s, piece, m->sides[0], true, by) < 0);
}

/* A sample would seldom hit the few pieces of a topic that is outside its band, so those are looked for. */
static void offer_sample(struct market *m, int side, size_t sample)
{
    struct search *s = m->s;
    struct host *host = &s->hosts[m->sides[side]];
    size_t count = host->pieces.count, next = count > sample ? search_random(s, (uint32_t)count) : 0;
    bool seeks = s->hosts[m->sides[0]].topic_excess > 0 && (side == 0 || s->problem->goal->even_topics);
    size_t wanted = seeks ? sample / 2 : 0, seen = 0;
    for (; seen < count && (seen < sample || wanted > 0); seen++, next = next + 1 < count ? next + 1 : 0) {
        int index = host->pieces.items[next];
        if (index == m->kicked || (seen >= sample && !is_in_demand(m, &s->pieces[index], side)))
            continue;
        wanted -= seen >= sample;
        offer_piece(m, index, side);
    }
    s->work += (int64_t)seen;
}

static void appraise(struct market *m)
{
    for (int side = 0; side < SIDES; side++)
        m->penalty[side] = penalty_after(m, side, STILL, STILL);
    VEC_EACH (offer, &m->offers) {
        double own = penalty_after(m, 0, offer->turns[0], STILL) - m->penalty[0];
        offer->own = own + offer->own_topics;
        offer->change = own + penalty_after(m, 1, offer->turns[1], STILL) - m->penalty[1] + offer->rest;
    }
    m->s->work += 2 * (int64_t)m->offers.count;
}

static void open_market(struct market *m, int partner, int sample)
{
    m->sides[1] = partner;
    m->offers.count = 0;
    for (int side = 0; side < SIDES; side++)
        offer_sample(m, side, (size_t)sample);
    m->s->work += 4 * (int64_t)m->offers.count;
    appraise(m);
}

/* The limits are hard: a plan that is beyond one may only come nearer to it. `second` may be NULL. */
static bool is_within_limits(const struct market *m, const struct offer *first, const struct offer *second)
{
    struct search *s = m->s;
    double bytes = first->expense.bytes + (second ? second->expense.bytes : 0);
    int32_t copies = first->expense.copies + (second ? second->expense.copies : 0);
    if (s->spent.bytes + bytes > s->budget.bytes || copies > s->budget.copies - s->spent.copies)
        return false;
    for (int side = 0; side < SIDES; side++) {
        const struct gauge *arrivals = &s->hosts[m->sides[side]].gauges[GAUGE_ARRIVALS];
        double more = first->turns[side][GAUGE_ARRIVALS] + (second ? second->turns[side][GAUGE_ARRIVALS] : 0);
        if (more > 0 && arrivals->value + more > arrivals->high) {
            s->met_capacity |= second || first->change < 0;
            return false;
        }
    }
    return true;
}

static void withdraw(struct market *m, int piece)
{
    VEC_KEEP_IF(offer, &m->offers, offer->step.piece != piece);
}

/* An offer is an estimate where it shares a topic or a third broker with another step, so the result is checked. */
static bool close_deal(struct market *m, const struct offer *first, const struct offer *second, double *total)
{
    struct search *s = m->s;
    size_t mark = s->journal.count;
    int pieces[] = {first->step.piece, second ? second->step.piece : NOWHERE};
    double change = search_take(s, first->step), cost = first->cost + (second ? second->cost : 0);
    if (second)
        change += search_take(s, second->step);
    bool pays = change <= 0 && change + cost < -TRIFLE * (1 + m->penalty[0] * TRIFLE);
    if (pays)
        *total += change;
    else
        search_undo(s, mark);
    withdraw(m, pieces[0]);
    if (second)
        withdraw(m, pieces[1]);
    if (pays)
        appraise(m);
    return pays;
}

static const struct offer *best_single(const struct market *m)
{
    const struct offer *best = NULL;
    double least = -TRIFLE;
    VEC_EACH (offer, &m->offers) {
        if (offer->change + offer->cost < least && offer->change < 0 && is_within_limits(m, offer, NULL)) {
            least = offer->change + offer->cost;
            best = offer;
        }
    }
    return best;
}

/* The first halves are drawn from the offers that would relieve one of the broker's gauges or topics. */
static size_t draw_leads(struct market *m, const struct offer **leads, size_t most)
{
    const struct gauge *gauges = m->s->hosts[m->sides[0]].gauges;
    double wish[GAUGES];
    for (int g = 0; g < GAUGES; g++)
        wish[g] = (gauges[g].value < gauges[g].low) - (gauges[g].value > gauges[g].high);
    size_t seen = 0, for_topics = 0;
    VEC_EACH (offer, &m->offers)
        if (offer->own_topics < 0 && for_topics < (most + 1) / 2)
            leads[for_topics++] = offer;
    VEC_EACH (offer, &m->offers) {
        bool relieves = false;
        for (int g = 0; g < GAUGES; g++)
            relieves |= wish[g] * offer->turns[0][g] > 0;
        if (!relieves)
            continue;
        size_t place = for_topics + (for_topics + seen < most ? seen : search_random(m->s, (uint32_t)seen + 1));
        seen++;
        if (place < most)
            leads[place] = offer;
    }
    return for_topics + seen < most ? for_topics + seen : most;
}

static bool best_pair(struct market *m, int most_leads, const struct offer **pair)
{
    const struct offer *leads[MOST_LEADS];
    size_t count = draw_leads(m, leads, (size_t)most_leads);
    double least = -TRIFLE, now = m->penalty[0] + m->penalty[1];
    for (size_t i = 0; i < count; i++) {
        const struct offer *first = leads[i];
        VEC_EACH (second, &m->offers) {
            double cost = first->cost + second->cost, change = first->rest + second->rest - now;
            if (change + cost >= least || second->step.piece == first->step.piece)
                continue;
            change += penalty_after(m, 0, first->turns[0], second->turns[0]);
            if (change + cost >= least)
                continue;
            change += penalty_after(m, 1, first->turns[1], second->turns[1]);
            if (change + cost >= least || change >= 0 || !is_within_limits(m, first, second))
                continue;
            least = change + cost;
            pair[0] = first;
            pair[1] = second;
        }
    }
    m->s->work += (int64_t)(count * m->offers.count);
    return pair[0] != NULL;
}

static double visit(struct market *m, int partner, struct effort effort)
{
    double total = 0;
    open_market(m, partner, effort.sample);
    for (int steps = 0, refusals = 0; steps < MOST_STEPS_A_VISIT && refusals < MOST_REFUSALS;) {
        const struct offer *deal[2] = {best_single(m)};
        if (!deal[0] && (steps > 0 || !best_pair(m, effort.leads, deal)))
            break;
        if (!close_deal(m, deal[0], deal[1], &total))
            refusals++;
        else if (host_is_outside(&m->s->hosts[m->sides[0]]))
            steps++;
        else
            break;
    }
    return total;
}

static double widths_from_share(const struct gauge *gauge)
{
    return (gauge->value - gauge->share) * gauge->per_width;
}

/* The untried broker that lies farthest the other way. Chance has a say, so that one partner is not asked forever. */
static int choose_partner(struct market *m, bool same_rack)
{
    struct search *s = m->s;
    const struct host *host = &s->hosts[m->sides[0]];
    double slope[MEASURES], steepest = TRIFLE, most = -INFINITY;
    for (int g = 0; g < MEASURES; g++) {
        const struct gauge *gauge = &host->gauges[g];
        slope[g] = s->rank[g] * gauge->per_width *
                   (fmax(0, gauge->value - gauge->aim_high) - fmax(0, gauge->aim_low - gauge->value));
        steepest = fmax(steepest, fabs(slope[g]));
    }
    int first = same_rack ? s->layout->rack_start[host->rack] : 0, best = NOWHERE;
    int end = same_rack ? s->layout->rack_start[host->rack + 1] : s->host_count;
    for (int b = first; b < end; b++) {
        if (m->tried[b] || !s->hosts[b].open)
            continue;
        double fit = steepest * search_random(s, 1024) / 1024;
        for (int g = 0; g < MEASURES; g++)
            fit -= slope[g] * widths_from_share(&s->hosts[b].gauges[g]);
        if (fit > most) {
            most = fit;
            best = b;
        }
    }
    s->work += end - first;
    if (best != NOWHERE)
        m->tried[best] = true;
    return best;
}

static bool leaders_are_off(const struct host *host)
{
    return host->topic_excess > 0 || gauge_is_outside(&host->gauges[MEASURE_LED]) ||
           gauge_is_outside(&host->gauges[MEASURE_LEADERS]);
}

/* Replicas mostly keep their rack, and leaders mostly leave it. */
static int next_partner(struct market *m, int turn)
{
    bool may_cross = !m->s->racks_are_closed || leaders_are_off(&m->s->hosts[m->sides[0]]);
    int partner = choose_partner(m, turn % 2 == 0 || !may_cross);
    return partner == NOWHERE && may_cross ? choose_partner(m, false) : partner;
}

static void begin_with(struct market *m, int broker)
{
    m->sides[0] = broker;
    memset(m->tried, 0, (size_t)m->s->host_count);
    m->tried[broker] = true;
}

double trade(struct market *m, int broker, struct effort effort)
{
    begin_with(m, broker);
    m->with_leaders = effort.leads >= MOST_LEADS / 2 || leaders_are_off(&m->s->hosts[broker]);
    for (int turn = 0, partner; turn < effort.partners && (partner = next_partner(m, turn)) != NOWHERE; turn++) {
        double change = visit(m, partner, effort);
        if (change < 0)
            return change;
    }
    return 0;
}

bool kick(struct market *m, int broker, double *change)
{
    struct search *s = m->s;
    begin_with(m, broker);
    m->with_leaders = true;
    int partner = next_partner(m, (int)search_random(s, 2));
    for (int other; partner != NOWHERE && search_random(s, 2) && (other = next_partner(m, 0)) != NOWHERE;)
        partner = other;
    if (partner == NOWHERE)
        return false;
    open_market(m, partner, KICK_SAMPLE);
    const struct offer *leads[4], *best = NULL;
    size_t count = draw_leads(m, leads, 1 + search_random(s, COUNT_OF(leads)));
    if (m->offers.count > 0 && search_random(s, 3) == 0) {
        /* The way out may begin with a step that relieves nothing, as when one large replica goes for three small. */
        leads[0] = &m->offers.items[search_random(s, (uint32_t)m->offers.count)];
        count = 1;
    }
    for (size_t i = 0; i < count; i++)
        if (is_within_limits(m, leads[i], NULL) && (!best || leads[i]->own < best->own))
            best = leads[i];
    if (!best)
        return false;
    *change = search_take(s, best->step);
    m->kicked = best->step.piece;
    if (best->step.from != NOWHERE && search_random(s, 3) == 0)
        m->most_bytes = 0.75 * s->pieces[m->kicked].bytes; /* or its like would simply go the other way */
    return true;
}
