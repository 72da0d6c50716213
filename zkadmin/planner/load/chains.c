/* For brokers that no move and no swap can help: chains of steps, of which the first may do harm. */
#include "planner/load/steps.h"

#include <math.h>

enum {
    MOST_REPAIRS = 12,   /* after one forced step: a longer chain seldom pays */
    FEW_PARTITIONS = 20, /* up to so many, the search may lose its whole penalty again on the way; beyond, ever less */
    PATIENCE_PER_PARTITION = 6000, /* work that may pass with no gain */
    MOST_PATIENCE = 1000000,
    WORK_PER_DRAW = 16, /* so that the search ends also where no step can be forced */
};
static const struct effort REPAIR = {.partners = 2, .sample = 48, .first_steps = 8}; /* small, since most chains fail */
static const double ROUNDING = 1e-6; /* a smaller gain is an error of arithmetic */
static const double PROGRESS = 0.01; /* of the penalty: a gain that renews the patience */

/* The broker whose penalty has risen most above `before`; or NOWHERE. */
static int most_hurt(struct search *s, const double *before, const bool *given_up)
{
    int worst = NOWHERE;
    double most = ROUNDING;
    for (int b = 0; b < s->broker_count; b++) {
        double hurt = !given_up[b] && broker_is_outside(&s->brokers[b]) ? broker_penalty(s, b) - before[b] : 0;
        if (hurt > most) {
            most = hurt;
            worst = b;
        }
    }
    s->work += s->broker_count;
    return worst;
}

/* Forces a step that helps the broker, lets those whom it hurts recover, and keeps the whole unless it loses more than
 * `may_lose`. Gives the loss, with the cost. */
static double try_chain(struct search *s, struct pair_search *pairs, int broker, double may_lose)
{
    double before[MOST_BROKERS], change = 0, cost = search_cost(s, s->spent);
    bool given_up[MOST_BROKERS];
    for (int b = 0; b < s->broker_count; b++) {
        before[b] = b == broker ? 0 : broker_penalty(s, b);
        given_up[b] = false;
    }
    size_t mark = s->journal.count;
    if (!force_step(pairs, broker, &change))
        return 0;
    for (int i = 0, hurt; i < MOST_REPAIRS && (hurt = most_hurt(s, before, given_up)) != NOWHERE; i++) {
        double repair = relieve_broker(pairs, hurt, REPAIR);
        given_up[hurt] = repair == 0;
        change += repair;
    }
    allow_all_steps(pairs);
    change += s->price * (search_cost(s, s->spent) - cost);
    if (change < may_lose)
        return change;
    search_undo(s, mark);
    return 0;
}

static int draw_broker_outside(struct search *s)
{
    int drawn = NOWHERE;
    for (int b = 0, seen = 0; b < s->broker_count; b++)
        if (broker_is_outside(&s->brokers[b]) && search_random(s, (uint32_t)++seen) == 0)
            drawn = b;
    s->work += s->broker_count + WORK_PER_DRAW;
    return drawn;
}

/* On a small cluster few layouts are near each other, so the search may wander above the best one, and returns to it.
 */
void try_chains(struct search *s, struct pair_search *pairs, int64_t most_work)
{
    int64_t last_gain = s->work,
            patience = (int64_t)fmin(MOST_PATIENCE, PATIENCE_PER_PARTITION * (double)s->partition_count);
    size_t best = s->journal.count;
    double penalty = search_penalty(s), gained = 0, lost = 0,
           leeway = fmin(1, (double)FEW_PARTITIONS / s->partition_count);
    for (int b; s->work - last_gain < patience && s->work < most_work && (b = draw_broker_outside(s)) != NOWHERE;) {
        lost += try_chain(s, pairs, b, leeway * fmax(0, penalty - gained) - lost - ROUNDING);
        if (lost < -ROUNDING || search_is_done(s)) {
            gained -= lost;
            lost = 0;
            best = s->journal.count;
        }
        if (gained > PROGRESS * penalty) {
            last_gain = s->work;
            penalty = search_penalty(s);
            gained = 0;
        }
    }
    search_undo(s, best);
}
