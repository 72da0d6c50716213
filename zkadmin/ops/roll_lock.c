#include "ops/roll_lock.h"

#include "base/clock.h"
#include "model/paths.h"
#include "model/transit.h"
#include "ops/run/lock.h"
#include "store/load.h"
#include "store/roll_store.h"
#include "store/run_load.h"
#include "store/run_write.h"
#include "store/write.h"

/* Kafka finishes the batch of a paused run by itself, and the record does not show that. */
static bool require_run_at_rest(struct arena *arena, const struct job *job, const struct run *run, struct error *err)
{
    const struct run_head *head = &run->head;
    if (head->state != RUN_PAUSED) {
        error_set(err, ERR_BUSY, "run %s is %s, and brokers are not restarted beside an open run", head->id,
                  run_condition(run));
        return error_hint(err, "let it end, finish it with `zkadmin resume`, or stop it with `zkadmin cancel`. A roll "
                               "may also run while it is paused");
    }
    const struct cluster *cluster = cluster_load(arena, &(struct source){.zk = job->zk}, (struct load){0}, err);
    if (!cluster)
        return false;
    if (cluster_moves_in_flight(arena, cluster).count == 0 && head->disk_moves.count == 0 &&
        head->deposing == DEPOSING_NONE)
        return true;
    error_set(err, ERR_BUSY, "run %s is paused with moves in flight, and brokers are not restarted beside those",
              head->id);
    return error_hint(
        err,
        "wait for them with `zkadmin watch`, finish the run with `zkadmin resume`, or stop it with `zkadmin cancel`");
}

bool roll_may_begin(struct arena *arena, const struct job *job, struct run *run, struct error *err)
{
    if (run_is_open(run) && !require_run_at_rest(arena, job, run, err))
        return false;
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
                        const struct roll *replaced, struct error *err)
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
    const struct roll *ended = roll_state_of(&roll, run) == ROLL_DONE ? &roll : replaced;
    if (ended && !txn_archive_roll(arena, job->zk, &txn, ended, err))
        return COMMIT_FAILED;
    return store_commit(arena, job->zk, &txn, err);
}

bool roll_may_be_running(const struct roll *roll, const struct run *run, const struct holder *me)
{
    if (!roll->exists || roll->cancelled)
        return false;
    if (run->lock.token)
        return roll_holds_lock(roll, run) && !holder_has_died(&run->lock, me);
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
        if (roll_holds_lock(roll, run)) {
            if (run->exists)
                txn_check(arena, &txn, PATH_RUN, run->version);
            txn_release_lock(arena, &txn);
        }
        /* A command whose end nobody saw may yet stop its broker, and only this record tells the next roll of that. */
        roll->given_up =
            !roll_may_be_running(roll, run, &job->me) && (roll->current.broker == NO_BROKER || roll->current.failed);
        roll->holder = job->me;
        roll->cancelled = true;
        txn_put_roll(arena, &txn, roll);
        enum commit result = store_commit(arena, job->zk, &txn, err);
        if (!commit_again(&setbacks, result, err))
            return result == COMMIT_APPLIED;
    }
}
