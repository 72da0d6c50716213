/* The loop of every command that waits for the cluster. The deadline, signals and outages of ZooKeeper are handled
 * here:
 *
 *     while (wait_more(&wait, err)) {
 *         if (!look(wait.scratch, err)) continue;
 *         if (done) return true;
 *         wait_for_change(&wait, 0);
 *     }
 *     return wait.cut_short != NULL;
 */
#pragma once
#include "watcher/watcher.h"
#include "zk/zk.h"

struct waiting {
    struct zk *zk;
    int64_t deadline_ms; /* on the steady clock */
    struct observer observer;
    struct arena *scratch; /* for one turn; that of the last turn stays */
    struct watcher watcher;
    bool ends_itself;      /* the loop cleans up after a signal or the deadline, so those end only an outage */
    const char *at_stake;  /* optional: said with the news of an outage */
    const char *cut_short; /* of wait_reason_to_stop, once that has ended the loop; else NULL */
    int64_t turns, outage_began_ms;
};

struct waiting wait_new(struct arena *arena, struct zk *zk, int64_t deadline_ms, struct observer observer);
/* Whether to take another turn; the first is always taken. If the last turn left an error that may pass, it is cleared
 * and outwaited, for up to half an hour. False with `err` still filled, or else with `cut_short` set. */
bool wait_more(struct waiting *wait, struct error *err);
/* Ends an outage. wait_more and wait_for_change do that too; this is for a turn that says other things first. */
void wait_note_answer(struct waiting *wait);
const char *wait_reason_to_stop(const struct waiting *wait); /* "interrupted", "--max-wait is over" or NULL */
/* Until a watch fires, a signal comes, `longest_ms` has passed (0 sets no limit), the deadline is there or it is time
 * to poll. Watches can be lost with a session, so polling is the safety net. */
void wait_for_change(struct waiting *wait, int64_t longest_ms);
