#include "ops/roll_lock.h"

#include "base/clock.h"
#include "model/paths.h"
#include "ops/takeover.h"
#include "store/roll_store.h"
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
    roll.updated_ms = clock_wall_ms();
    txn_put_roll(arena, &txn, &roll);
    return store_commit(arena, job->zk, &txn, err);
}
