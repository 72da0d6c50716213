#include "ops/roll_lock.h"

#include "base/clock.h"
#include "model/paths.h"
#include "ops/run/lock.h"
#include "store/roll_store.h"
#include "store/run_load.h"
#include "store/run_write.h"
#include "store/write.h"

bool roll_may_begin(struct arena *arena, const struct job *job, struct run *run, struct error *err)
{
    if (run_is_open(run)) {
        error_set(err, ERR_BUSY, "run %s is %s, and brokers are not restarted beside an open run", run->head.id,
                  run_condition(run));
        return error_hint(err, "let it end, finish it with `zkadmin resume`, or stop it with `zkadmin cancel`");
    }
    struct run named = *run;
    named.head.id = "";
    if (run_await_lock(arena, job, &named, err)) {
        run->lock = named.lock;
        return true;
    }
    if (err->kind != ERR_BUSY)
        return false;
    error_set(err, ERR_BUSY, "the lock is held by %s", holder_text(arena, &run->lock));
    return error_hint(err, "wait until that process has ended");
}

enum commit roll_commit(struct arena *arena, const struct job *job, const struct run *run, struct roll roll,
                        struct error *err)
{
    struct txn txn = {0};
    if (!text_equal(run->lock.token, job->me.token)) {
        if (!txn_ensure_folder(arena, job->zk, &txn, PATH_ZKADMIN, err))
            return COMMIT_FAILED;
        /* Whoever takes the lock also writes /zkadmin/run or our record, so we cannot take it from a newcomer. */
        if (run->exists)
            txn_check(arena, &txn, PATH_RUN, run->version);
        txn_take_lock(arena, &txn, run, &job->me);
    }
    roll.holder = job->me;
    roll.cancelled = false;
    roll.updated_ms = clock_wall_ms();
    txn_put_roll(arena, &txn, &roll);
    return store_commit(arena, job->zk, &txn, err);
}

static bool holds_lock(const struct roll *roll, const struct run *run)
{
    return text_equal(run->lock.token, roll->holder.token);
}

bool roll_may_be_running(const struct roll *roll, const struct run *run, const struct holder *me)
{
    if (!roll->exists || roll->cancelled)
        return false;
    if (run->lock.token)
        return holds_lock(roll, run) && !holder_has_died(&run->lock, me);
    return !run_is_open(run) && !roll->current.failed && !holder_has_died(&roll->holder, me);
}

bool roll_cancel(struct arena *arena, const struct job *job, struct roll *roll, struct error *err)
{
    const struct source source = {.zk = job->zk};
    for (int setbacks = 0;;) {
        const struct run *run = roll_load(arena, &source, roll, err) ? run_load(arena, &source, err) : NULL;
        if (!run || !roll->exists || roll->cancelled)
            return run != NULL;
        struct txn txn = {0};
        if (holds_lock(roll, run)) {
            if (run->exists)
                txn_check(arena, &txn, PATH_RUN, run->version);
            txn_release_lock(arena, &txn);
        }
        roll->holder = job->me;
        roll->cancelled = true;
        txn_put_roll(arena, &txn, roll);
        enum commit result = store_commit(arena, job->zk, &txn, err);
        if (!commit_again(&setbacks, result, err))
            return result == COMMIT_APPLIED;
    }
}
