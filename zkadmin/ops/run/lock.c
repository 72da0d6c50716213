#include "ops/run/lock.h"

#include "base/clock.h"
#include "executor/begin.h"
#include "store/commit.h"
#include "store/roll_store.h"
#include "store/run_load.h"

enum { LOCK_POLL_MS = 250, EXPIRY_SLACK_MS = 3000 };

/* The lock of a machine that went down stays until its ZooKeeper session expires, so that long is worth waiting. */
bool run_await_lock(struct arena *arena, const struct job *job, struct run *run, struct error *err)
{
    const struct holder *me = &job->me;
    if (!run->lock.token || holder_has_died(&run->lock, me))
        return true;
    const char *holder = holder_text(arena, &run->lock);
    if (!text_equal(run->lock.host, me->host)) {
        job_say(job,
                arena_printf(arena, "the lock is held by %s; waiting to see whether that process is alive", holder));
        int64_t deadline = clock_steady_ms() + zk_session_timeout_ms(job->zk) + EXPIRY_SLACK_MS;
        for (; clock_steady_ms() < deadline; clock_sleep(LOCK_POLL_MS)) {
            const struct run *now = run_load(arena, &(struct source){.zk = job->zk}, err);
            if (!now)
                return false;
            if (now->version != run->version)
                break;
            if (!now->lock.token) {
                run->lock = now->lock;
                return true;
            }
        }
    }
    struct roll roll;
    if (roll_load(arena, &(struct source){.zk = job->zk}, &roll, &(struct error){0}) && roll_holds_lock(&roll, run))
        return error_set(err, ERR_BUSY, "a roll is under way: the lock is held by %s", holder);
    return error_set(err, ERR_BUSY, "run %s is under way: the lock is held by %s", run->head.id, holder);
}

bool require_only_run(struct arena *arena, const struct job *job, const struct run *latest, const char *only_run,
                      struct error *err)
{
    bool held_by_another = latest->lock.token && !text_equal(latest->lock.token, job->me.token);
    return !only_run || (text_equal(latest->head.id, only_run) && !held_by_another) ||
           error_set(err, ERR_BUSY, "%s has taken over; this process writes nothing more",
                     holder_text(arena, &latest->head.holder));
}

bool run_take_over(struct arena *arena, const struct job *job, const char *only_run, struct run_head *head,
                   takeover_planner *plan, void *context, struct error *err)
{
    for (int setbacks = 0;;) {
        struct run *run = run_load(arena, &(struct source){.zk = job->zk}, err);
        enum commit result = run && require_only_run(arena, job, run, only_run, err)
                                 ? run_seize(arena, job, run, run->head, err)
                                 : COMMIT_FAILED;
        if (result == COMMIT_APPLIED) {
            const struct run_body *body = plan(context, head, &run);
            result = body ? run_begin(arena, job, run, *head, body, err) : COMMIT_FAILED;
        }
        if (!commit_again(&setbacks, result, err))
            return result == COMMIT_APPLIED;
    }
}
