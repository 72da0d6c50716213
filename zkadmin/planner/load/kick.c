/* For brokers that no move and no swap can help: chains of steps, of which the first may do harm. */
#include "planner/load/search.h"

#include <math.h>

enum { MOST_REPAIRS = 12, FEW_PIECES = 20 };
enum { PATIENCE_PER_PIECE = 6000, MOST_PATIENCE = 1000000 }; /* work that may pass with no gain */
static const struct effort REPAIR = {.partners = 2, .sample = 48, .leads = 8};
static const double TRIFLE = 1e-6;

/* The broker whose penalty has risen most above `before`; or NOWHERE. */
static int most_hurt(struct search *s, const double *before, const bool *given_up)
{
    int worst = NOWHERE;
    double most = TRIFLE;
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

/* Forces a step that helps the broker, lets those whom it hurts recover, and keeps the whole unless it loses more than
 * `may_lose`. Gives the loss, with the cost. */
static double kick_and_repair(struct search *s, struct market *market, int broker, double may_lose)
{
    double before[MOST_BROKERS], change = 0, cost = search_cost(s, s->spent);
    bool given_up[MOST_BROKERS];
    for (int b = 0; b < s->host_count; b++) {
        before[b] = b == broker ? 0 : host_penalty(s, b);
        given_up[b] = false;
    }
    size_t mark = s->journal.count;
    if (!kick(market, broker, &change))
        return 0;
    for (int i = 0, hurt; i < MOST_REPAIRS && (hurt = most_hurt(s, before, given_up)) != NOWHERE; i++) {
        double repair = trade(market, hurt, REPAIR);
        given_up[hurt] = repair == 0;
        change += repair;
    }
    market_release(market);
    change += s->price * (search_cost(s, s->spent) - cost);
    if (change < may_lose)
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

/* On a small cluster few layouts are near each other, so the search may wander above the best one, and returns to it.
 */
void kick_outsiders(struct search *s, struct market *market, int64_t most_work)
{
    int64_t last_gain = s->work, patience = (int64_t)fmin(MOST_PATIENCE, PATIENCE_PER_PIECE * (double)s->piece_count);
    size_t best = s->journal.count;
    double penalty = search_penalty(s), gained = 0, lost = 0, leeway = fmin(1, (double)FEW_PIECES / s->piece_count);
    for (int b; s->work - last_gain < patience && s->work < most_work && (b = draw_outsider(s)) != NOWHERE;) {
        lost += kick_and_repair(s, market, b, leeway * fmax(0, penalty - gained) - lost - TRIFLE);
        if (lost < -TRIFLE || search_is_done(s)) {
            gained -= lost;
            lost = 0;
            best = s->journal.count;
        }
        if (gained > 0.01 * penalty) {
            last_gain = s->work;
            penalty = search_penalty(s);
            gained = 0;
        }
    }
    search_undo(s, best);
}
