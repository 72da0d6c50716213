/* A broker that is outside a band turns to the partner that has most of what it lacks, or most room for what it has too
 * much of. The steps of a sample of both brokers' partitions are the candidates. The best single ones are taken;
 * if none helps, the best pair, which may be a swap, a move with a change of leader, or two changes of leader. */
#include "planner/load/steps.h"

#include <math.h>

enum {
    SIDES = 2,
    MOST_STEPS_A_VISIT = 8, /* after so many, another partner is likely to fit better */
    MOST_REFUSALS = 4,      /* steps that prove worse than their estimate, before the partner is given up */
    MOST_FIRST_STEPS = 64,  /* room for any effort's `first_steps` */
    FORCED_SAMPLE = 48,     /* small, since most chains fail */
    FORCED_CHOICES = 4,     /* a forced step is the best of at most so many, so that chains differ */
    ODD_TRY = 3, /* one forced step in so many is blind, and one in so many allows only smaller moves after it */
    CHANCE_STEPS = 1024, /* the grain of a random fraction */
    WORK_TO_LIST = 4,    /* a candidate, where looking at a partition is 1 */
    WORK_TO_RATE = 2,
};
static const double ROUNDING = 1e-7; /* a smaller gain is an error of arithmetic */
static const double SMALLER = 0.75;  /* of a forced move's bytes: or its like would simply go the other way */

struct candidate {
    struct step step;
    double deltas[SIDES][GAUGES]; /* the changes of the broker's gauges, and of its partner's */
    double rest;                  /* the change of all other penalties: topics, and the gauges of third brokers */
    double own_topics;            /* the broker's part in that */
    double cost;                  /* at the present price */
    double own, change;           /* of the broker's penalty, and of all */
    struct expense expense;
};

struct pair_search {
    struct search *s;
    int sides[SIDES];
    int forced;        /* the partition that must stay, or NOWHERE */
    double most_bytes; /* of a partition that may move */
    bool with_leaders;
    double penalty[SIDES]; /* of their gauges */
    VEC(struct candidate) candidates;
    bool *tried; /* partners */
};

struct pair_search *pair_search_new(struct search *s)
{
    struct pair_search *ps = ARENA_NEW(s->arena, struct pair_search, 1);
    *ps = (struct pair_search){.s = s, .tried = ARENA_NEW(s->arena, bool, s->broker_count)};
    allow_all_steps(ps);
    return ps;
}

void allow_all_steps(struct pair_search *ps)
{
    ps->forced = NOWHERE;
    ps->most_bytes = INFINITY;
}

static const double NO_DELTAS[GAUGES];

static inline double penalty_after(const struct pair_search *ps, int side, const double *deltas, const double *more)
{
    const struct gauge *gauges = ps->s->brokers[ps->sides[side]].gauges;
    double penalty = 0;
    for (int g = 0; g < MEASURES; g++)
        penalty += gauge_penalty(ps->s, &gauges[g], g, gauges[g].value + deltas[g] + more[g]);
    const struct gauge *arrivals = &gauges[GAUGE_ARRIVALS]; /* more of them is for is_within_limits to refuse */
    if (arrivals->value > arrivals->high)
        penalty += gauge_penalty(ps->s, arrivals, GAUGE_ARRIVALS,
                                 arrivals->value + deltas[GAUGE_ARRIVALS] + more[GAUGE_ARRIVALS]);
    return penalty;
}

static void add_topic_change(const struct pair_search *ps, struct candidate *candidate, int broker, bool of_leaders,
                             int by)
{
    const struct search *s = ps->s;
    if (by < 0 && s->brokers[broker].topic_excess == 0 && !s->problem->goal->even_topics)
        return;
    double change = s->topic_rank * topic_change(s, &s->partitions[candidate->step.partition], broker, of_leaders, by);
    candidate->rest += change > 0 && s->guards_topics ? INFINITY : change;
    candidate->own_topics += broker == ps->sides[0] ? change : 0;
}

static void add_replica(const struct pair_search *ps, struct candidate *candidate, int broker, int by)
{
    const struct partition_load *partition = &ps->s->partitions[candidate->step.partition];
    double *deltas = candidate->deltas[broker == ps->sides[1]];
    deltas[MEASURE_BYTES] = by * weight_on(partition, MEASURE_BYTES, broker);
    deltas[MEASURE_BYTES_IN] = by * partition->weight[MEASURE_BYTES_IN];
    deltas[MEASURE_REPLICAS] = by;
    deltas[GAUGE_ARRIVALS] = row_was_on(&partition->row, broker) ? 0 : by * partition->bytes;
    add_topic_change(ps, candidate, broker, false, by);
}

static void add_leader(const struct pair_search *ps, struct candidate *candidate, int broker, int by)
{
    const struct search *s = ps->s;
    double deltas[] = {
        [MEASURE_LED] = by * s->partitions[candidate->step.partition].weight[MEASURE_LED], [MEASURE_LEADERS] = by};
    for (int g = MEASURE_LED; g <= MEASURE_LEADERS; g += MEASURE_LEADERS - MEASURE_LED) {
        const struct gauge *gauge = &s->brokers[broker].gauges[g];
        if (broker == ps->sides[0] || broker == ps->sides[1])
            candidate->deltas[broker == ps->sides[1]][g] = deltas[g];
        else
            candidate->rest +=
                gauge_penalty(s, gauge, g, gauge->value + deltas[g]) - gauge_penalty(s, gauge, g, gauge->value);
    }
    add_topic_change(ps, candidate, broker, true, by);
}

/* `candidate` holds the move, if there is one. */
static void list_with_leader(struct pair_search *ps, struct candidate candidate, int leader)
{
    struct search *s = ps->s;
    const struct partition_load *partition = &s->partitions[candidate.step.partition];
    candidate.step.leader = (broker_index)leader;
    if (leader != partition->leader) {
        if (partition->keeps_leader || !partition_may_be_led_by(s, partition, leader))
            return;
        add_leader(ps, &candidate, partition->leader, -1);
        add_leader(ps, &candidate, leader, 1);
    }
    candidate.expense = step_expense(s, candidate.step);
    candidate.cost = s->price * search_cost(s, candidate.expense);
    VEC_PUSH(s->arena, &ps->candidates, candidate);
}

static void list_steps(struct pair_search *ps, int index, int side)
{
    const struct partition_load *partition = &ps->s->partitions[index];
    const struct row *row = &partition->row;
    broker_index here = (broker_index)ps->sides[side], there = (broker_index)ps->sides[!side];
    if (ps->with_leaders) {
        struct candidate stays = {.step = {index, NOWHERE, NOWHERE}};
        for (int i = 0; i < row->size; i++)
            if (row->at[i] != partition->leader && (here == partition->leader || here == row->at[i]))
                list_with_leader(ps, stays, row->at[i]);
    }
    if (partition->bytes > ps->most_bytes || !replica_may_move(ps->s, partition, here, there))
        return;
    struct candidate moves = {.step = {index, here, there}};
    add_replica(ps, &moves, here, -1);
    add_replica(ps, &moves, there, 1);
    if (here != partition->leader)
        list_with_leader(ps, moves, partition->leader);
    if (here == partition->leader || ps->with_leaders)
        list_with_leader(ps, moves, there);
    for (int i = 0; i < row->size && here == partition->leader; i++)
        if (row->at[i] != here && (ps->with_leaders || row->at[i] == row->leader))
            list_with_leader(ps, moves, row->at[i]);
}

/* Whether the broker has too much of the partition's topic, or the other side too little. */
static bool helps_topic(const struct pair_search *ps, const struct partition_load *partition, int side)
{
    const struct search *s = ps->s;
    int by = side == 0 ? -1 : 1;
    return topic_change(s, partition, ps->sides[0], false, by) < 0 ||
           ((partition->leader == ps->sides[0]) == (side == 0) &&
            topic_change(s, partition, ps->sides[0], true, by) < 0);
}

/* A sample would seldom hit the few partitions of a topic that is outside its band, so those are looked for. */
static void list_sample(struct pair_search *ps, int side, size_t sample)
{
    struct search *s = ps->s;
    struct broker_load *load = &s->brokers[ps->sides[side]];
    size_t count = load->partitions.count, next = count > sample ? search_random(s, (uint32_t)count) : 0;
    bool seeks = s->brokers[ps->sides[0]].topic_excess > 0 && (side == 0 || s->problem->goal->even_topics);
    size_t wanted = seeks ? sample / 2 : 0, seen = 0;
    for (; seen < count && (seen < sample || wanted > 0); seen++, next = next + 1 < count ? next + 1 : 0) {
        int index = load->partitions.items[next];
        if (index == ps->forced || (seen >= sample && !helps_topic(ps, &s->partitions[index], side)))
            continue;
        wanted -= seen >= sample;
        list_steps(ps, index, side);
    }
    s->work += (int64_t)seen;
}

static void rate_candidates(struct pair_search *ps)
{
    for (int side = 0; side < SIDES; side++)
        ps->penalty[side] = penalty_after(ps, side, NO_DELTAS, NO_DELTAS);
    VEC_EACH (candidate, &ps->candidates) {
        double own = penalty_after(ps, 0, candidate->deltas[0], NO_DELTAS) - ps->penalty[0];
        candidate->own = own + candidate->own_topics;
        candidate->change =
            own + penalty_after(ps, 1, candidate->deltas[1], NO_DELTAS) - ps->penalty[1] + candidate->rest;
    }
    ps->s->work += WORK_TO_RATE * (int64_t)ps->candidates.count;
}

static void list_candidates(struct pair_search *ps, int partner, int sample)
{
    ps->sides[1] = partner;
    ps->candidates.count = 0;
    for (int side = 0; side < SIDES; side++)
        list_sample(ps, side, (size_t)sample);
    ps->s->work += WORK_TO_LIST * (int64_t)ps->candidates.count;
    rate_candidates(ps);
}

/* The limits are hard: a plan that is beyond one may only come nearer to it. `second` may be NULL. */
static bool is_within_limits(const struct pair_search *ps, const struct candidate *first,
                             const struct candidate *second)
{
    struct search *s = ps->s;
    double bytes = first->expense.bytes + (second ? second->expense.bytes : 0);
    int32_t copies = first->expense.copies + (second ? second->expense.copies : 0);
    if (s->spent.bytes + bytes > s->budget.bytes || copies > s->budget.copies - s->spent.copies)
        return false;
    for (int side = 0; side < SIDES; side++) {
        const struct gauge *arrivals = &s->brokers[ps->sides[side]].gauges[GAUGE_ARRIVALS];
        double more = first->deltas[side][GAUGE_ARRIVALS] + (second ? second->deltas[side][GAUGE_ARRIVALS] : 0);
        if (more > 0 && arrivals->value + more > arrivals->high) {
            s->met_capacity |= second || first->change < 0;
            return false;
        }
    }
    return true;
}

static void drop_candidates(struct pair_search *ps, int partition)
{
    VEC_KEEP_IF(candidate, &ps->candidates, candidate->step.partition != partition);
}

/* A candidate is an estimate where it shares a topic or a third broker with another step, so the result is checked. */
static bool take_if_it_pays(struct pair_search *ps, const struct candidate *first, const struct candidate *second,
                            double *total)
{
    struct search *s = ps->s;
    size_t mark = s->journal.count;
    int partitions[] = {first->step.partition, second ? second->step.partition : NOWHERE};
    double change = search_take(s, first->step), cost = first->cost + (second ? second->cost : 0);
    if (second)
        change += search_take(s, second->step);
    bool pays = change <= 0 && change + cost < -ROUNDING * (1 + ps->penalty[0] * ROUNDING);
    if (pays)
        *total += change;
    else
        search_undo(s, mark);
    drop_candidates(ps, partitions[0]);
    if (second)
        drop_candidates(ps, partitions[1]);
    if (pays)
        rate_candidates(ps);
    return pays;
}

static const struct candidate *best_single(const struct pair_search *ps)
{
    const struct candidate *best = NULL;
    double least = -ROUNDING;
    VEC_EACH (candidate, &ps->candidates) {
        if (candidate->change + candidate->cost < least && candidate->change < 0 &&
            is_within_limits(ps, candidate, NULL)) {
            least = candidate->change + candidate->cost;
            best = candidate;
        }
    }
    return best;
}

/* The first halves are drawn from the candidates that would relieve one of the broker's gauges or topics. */
static size_t draw_first_steps(struct pair_search *ps, const struct candidate **firsts, size_t most)
{
    const struct gauge *gauges = ps->s->brokers[ps->sides[0]].gauges;
    double wish[GAUGES];
    for (int g = 0; g < GAUGES; g++)
        wish[g] = (gauges[g].value < gauges[g].low) - (gauges[g].value > gauges[g].high);
    size_t seen = 0, for_topics = 0;
    VEC_EACH (candidate, &ps->candidates)
        if (candidate->own_topics < 0 && for_topics < (most + 1) / 2)
            firsts[for_topics++] = candidate;
    VEC_EACH (candidate, &ps->candidates) {
        bool relieves = false;
        for (int g = 0; g < GAUGES; g++)
            relieves |= wish[g] * candidate->deltas[0][g] > 0;
        if (!relieves)
            continue;
        size_t place = for_topics + (for_topics + seen < most ? seen : search_random(ps->s, (uint32_t)seen + 1));
        seen++;
        if (place < most)
            firsts[place] = candidate;
    }
    return for_topics + seen < most ? for_topics + seen : most;
}

static bool best_pair(struct pair_search *ps, int most_firsts, const struct candidate **pair)
{
    const struct candidate *firsts[MOST_FIRST_STEPS];
    size_t count = draw_first_steps(ps, firsts, (size_t)most_firsts);
    double least = -ROUNDING, now = ps->penalty[0] + ps->penalty[1];
    for (size_t i = 0; i < count; i++) {
        const struct candidate *first = firsts[i];
        VEC_EACH (second, &ps->candidates) {
            double cost = first->cost + second->cost, change = first->rest + second->rest - now;
            if (change + cost >= least || second->step.partition == first->step.partition)
                continue;
            change += penalty_after(ps, 0, first->deltas[0], second->deltas[0]);
            if (change + cost >= least)
                continue;
            change += penalty_after(ps, 1, first->deltas[1], second->deltas[1]);
            if (change + cost >= least || change >= 0 || !is_within_limits(ps, first, second))
                continue;
            least = change + cost;
            pair[0] = first;
            pair[1] = second;
        }
    }
    ps->s->work += (int64_t)(count * ps->candidates.count);
    return pair[0] != NULL;
}

static double visit(struct pair_search *ps, int partner, struct effort effort)
{
    double total = 0;
    list_candidates(ps, partner, effort.sample);
    for (int steps = 0, refusals = 0; steps < MOST_STEPS_A_VISIT && refusals < MOST_REFUSALS;) {
        const struct candidate *steps_to_take[2] = {best_single(ps)};
        if (!steps_to_take[0] && (steps > 0 || !best_pair(ps, effort.first_steps, steps_to_take)))
            break;
        if (!take_if_it_pays(ps, steps_to_take[0], steps_to_take[1], &total))
            refusals++;
        else if (broker_is_outside(&ps->s->brokers[ps->sides[0]]))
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
static int choose_partner(struct pair_search *ps, bool same_rack)
{
    struct search *s = ps->s;
    const struct broker_load *load = &s->brokers[ps->sides[0]];
    double slope[MEASURES], steepest = ROUNDING, most = -INFINITY;
    for (int g = 0; g < MEASURES; g++) {
        const struct gauge *gauge = &load->gauges[g];
        slope[g] = s->rank[g] * gauge->per_width *
                   (fmax(0, gauge->value - gauge->aim_high) - fmax(0, gauge->aim_low - gauge->value));
        steepest = fmax(steepest, fabs(slope[g]));
    }
    int first = same_rack ? s->layout->rack_start[load->rack] : 0, best = NOWHERE;
    int end = same_rack ? s->layout->rack_start[load->rack + 1] : s->broker_count;
    for (int b = first; b < end; b++) {
        if (ps->tried[b] || !s->brokers[b].open)
            continue;
        double fit = steepest * search_random(s, CHANCE_STEPS) / CHANCE_STEPS;
        for (int g = 0; g < MEASURES; g++)
            fit -= slope[g] * widths_from_share(&s->brokers[b].gauges[g]);
        if (fit > most) {
            most = fit;
            best = b;
        }
    }
    s->work += end - first;
    if (best != NOWHERE)
        ps->tried[best] = true;
    return best;
}

static bool leaders_are_off(const struct broker_load *load)
{
    return load->topic_excess > 0 || gauge_is_outside(&load->gauges[MEASURE_LED]) ||
           gauge_is_outside(&load->gauges[MEASURE_LEADERS]);
}

/* Replicas mostly keep their rack, and leaders mostly leave it. */
static int next_partner(struct pair_search *ps, int turn)
{
    bool may_cross = !ps->s->racks_are_closed || leaders_are_off(&ps->s->brokers[ps->sides[0]]);
    int partner = choose_partner(ps, turn % 2 == 0 || !may_cross);
    return partner == NOWHERE && may_cross ? choose_partner(ps, false) : partner;
}

static void begin_with(struct pair_search *ps, int broker)
{
    ps->sides[0] = broker;
    memset(ps->tried, 0, (size_t)ps->s->broker_count);
    ps->tried[broker] = true;
}

double relieve_broker(struct pair_search *ps, int broker, struct effort effort)
{
    begin_with(ps, broker);
    ps->with_leaders = effort.always_leaders || leaders_are_off(&ps->s->brokers[broker]);
    for (int turn = 0, partner; turn < effort.partners && (partner = next_partner(ps, turn)) != NOWHERE; turn++) {
        double change = visit(ps, partner, effort);
        if (change < 0)
            return change;
    }
    return 0;
}

bool force_step(struct pair_search *ps, int broker, double *change)
{
    struct search *s = ps->s;
    begin_with(ps, broker);
    ps->with_leaders = true;
    int partner = next_partner(ps, (int)search_random(s, 2));
    for (int other; partner != NOWHERE && search_random(s, 2) && (other = next_partner(ps, 0)) != NOWHERE;)
        partner = other;
    if (partner == NOWHERE)
        return false;
    list_candidates(ps, partner, FORCED_SAMPLE);
    const struct candidate *firsts[FORCED_CHOICES], *best = NULL;
    size_t count = draw_first_steps(ps, firsts, 1 + search_random(s, COUNT_OF(firsts)));
    if (ps->candidates.count > 0 && search_random(s, ODD_TRY) == 0) {
        /* The way out may begin with a step that relieves nothing, as when one large replica goes for three small. */
        firsts[0] = &ps->candidates.items[search_random(s, (uint32_t)ps->candidates.count)];
        count = 1;
    }
    for (size_t i = 0; i < count; i++)
        if (is_within_limits(ps, firsts[i], NULL) && (!best || firsts[i]->own < best->own))
            best = firsts[i];
    if (!best)
        return false;
    *change = search_take(s, best->step);
    ps->forced = best->step.partition;
    if (best->step.from != NOWHERE && search_random(s, ODD_TRY) == 0)
        ps->most_bytes = SMALLER * s->partitions[ps->forced].bytes;
    return true;
}
