#include "watcher/wait.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "model/bounds.h"

enum {
    RECONNECT_REST_MS = 250, /* a refused connection fails at once, and must not be tried in a tight loop */
    POLL_MS = 1000,          /* the clock and the brokers can change a step too */
    POLL_COST_FACTOR = 10,   /* polls take at most a tenth of the time, and changes half of it */
    SHORTEST_REST_MS = 20,   /* so that changes which come together cost one look */
    SIGNAL_LATENCY_MS = 50,  /* a signal may reach another thread */
};
/* Longer than an election or a restart of the ensemble. After it, somebody has to be told by an exit code. */
#define LONGEST_OUTAGE_MS (30 * MINUTE_MS)

struct waiting wait_new(struct arena *arena, struct zk *zk, int64_t deadline_ms, struct observer observer)
{
    return (struct waiting){zk, deadline_ms, observer, .scratch = arena_child(arena)};
}

const char *wait_reason_to_stop(const struct waiting *wait)
{
    return interrupt_requested() ? "interrupted" : clock_steady_ms() >= wait->deadline_ms ? "--max-wait is over" : NULL;
}

void wait_note_answer(struct waiting *wait)
{
    if (wait->outage_began_ms)
        wait->observer.event(wait->observer.context, "ZooKeeper answers again");
    wait->outage_began_ms = 0;
}

static bool outwaits_outage(struct waiting *wait, struct error *err)
{
    int64_t now = clock_steady_ms(), left_ms = wait->deadline_ms - now;
    if (!err->may_pass || wait_reason_to_stop(wait) ||
        (wait->outage_began_ms && now - wait->outage_began_ms >= LONGEST_OUTAGE_MS))
        return false;
    if (!wait->outage_began_ms) {
        wait->outage_began_ms = now;
        const char *longest = duration_text(wait->scratch, left_ms < LONGEST_OUTAGE_MS ? left_ms : LONGEST_OUTAGE_MS);
        wait->observer.event(wait->observer.context,
                             arena_printf(wait->scratch, "%s; trying again for up to %s%s%s", err->message, longest,
                                          wait->at_stake ? "; " : "", wait->at_stake ? wait->at_stake : ""));
    }
    *err = (struct error){0};
    clock_sleep(RECONNECT_REST_MS);
    return true;
}

bool wait_more(struct waiting *wait, struct error *err)
{
    if (wait->turns++ > 0) {
        if (err->kind == ERR_NONE) {
            wait_note_answer(wait);
            if (!wait->ends_itself && (wait->cut_short = wait_reason_to_stop(wait)))
                return false;
        } else if (!outwaits_outage(wait, err)) {
            return false;
        }
    }
    arena_reset(wait->scratch);
    watcher_begin_look(&wait->watcher);
    return true;
}

void wait_for_change(struct waiting *wait, int64_t longest_ms)
{
    wait_note_answer(wait);
    int64_t began = clock_steady_ms(), cost = began - wait->watcher.look_began_ms;
    int64_t limit = least(most(cost * POLL_COST_FACTOR, POLL_MS), wait->deadline_ms - began);
    if (longest_ms > 0)
        limit = least(limit, longest_ms);
    for (int64_t left = limit; left > 0 && !interrupt_requested(); left = began + limit - clock_steady_ms())
        if (zk_wait(wait->zk, least(left, SIGNAL_LATENCY_MS)))
            limit = least(limit, most(cost, SHORTEST_REST_MS));
}
