#include "executor/begin.h"

#include "base/clock.h"
#include "format/znodes/run_record.h"
#include "store/commit.h"
#include "store/maintenance_store.h"
#include "store/run_load.h"
#include "store/run_write.h"

/* `txn` holds the fence, so sending it again is harmless, and the version tells whether it was applied. */
static enum commit commit_fenced(struct arena *arena, const struct job *job, struct run *run, struct txn *txn,
                                 struct error *err)
{
    int32_t version_after = run->exists ? run->version + 1 : 0;
    struct error cause;
    enum commit result;
    int setbacks = 0;
    do {
        result = store_commit(arena, job->zk, txn, &cause);
        const struct run *now = result == COMMIT_FAILED ? run : run_load(arena, &(struct source){.zk = job->zk}, err);
        if (!now)
            return COMMIT_FAILED;
        bool ours = now->exists && now->version >= version_after && text_equal(now->head.holder.token, job->me.token);
        if (result == COMMIT_APPLIED || (ours && (result == COMMIT_UNKNOWN || setbacks > 0))) {
            *run = *now;
            return COMMIT_APPLIED;
        }
    } while (result == COMMIT_UNKNOWN && commit_again(&setbacks, result, &cause));
    *err = cause;
    return result == COMMIT_UNKNOWN ? COMMIT_FAILED : result;
}

/* Adds the lock and the fence to `txn`, and commits it. */
static enum commit commit_as_holder(struct arena *arena, const struct job *job, struct run *run, struct run_head head,
                                    struct txn *txn, struct error *err)
{
    head.holder = job->me;
    head.updated_ms = clock_wall_ms();
    txn_put_head(arena, txn, run, &head);
    if (!text_equal(run->lock.token, job->me.token))
        txn_take_lock(arena, txn, run, &job->me);
    enum commit result = commit_fenced(arena, job, run, txn, err);
    if (result != COMMIT_APPLIED || text_equal(run->head.holder.token, job->me.token))
        return result;
    error_fill(err, ERR_BUSY, "%s took the lock from us", holder_text(arena, &run->head.holder));
    return COMMIT_FAILED;
}

enum commit run_seize(struct arena *arena, const struct job *job, struct run *run, struct run_head head,
                      struct error *err)
{
    struct txn txn = {0};
    if (!txn_add_missing_folders(arena, job->zk, &txn, err))
        return COMMIT_FAILED;
    return commit_as_holder(arena, job, run, head, &txn, err);
}

struct run_head run_new_head(struct arena *arena, const struct job *job, enum run_kind kind,
                             const struct pacing *pacing, const struct guards *guards)
{
    int64_t now = clock_wall_ms();
    return (struct run_head){
        .id = arena_printf(arena, "%s-%.4s", clock_compact_text(arena, now), job->me.token),
        .kind = kind,
        .state = RUN_RUNNING,
        .started_by = arena_printf(arena, "%s@%s", job->me.user, job->me.host),
        .command_line = job->command_line,
        .reason = job->reason,
        .started_ms = now,
        .pacing = *pacing,
        .guards = *guards,
        .holder = job->me,
    };
}

/* Housekeeping: if it fails, the next run tries again. It also removes what a run that never began has left. */
static void prune_runs(struct arena *arena, const struct job *job, struct run *run)
{
    struct error ignored;
    struct run_history history;
    struct names kept = {0};
    struct txn txn = {0};
    if (!run_load_history(arena, &(struct source){.zk = job->zk}, run, &history, &ignored))
        return;
    /* A large run's record is megabytes of ZooKeeper's memory, so it counts once for each chunk. */
    for (size_t i = 0, weight = 0; i < history.count; i++) {
        const struct run_head *head = &history.items[i];
        weight += head->chunks > 0 ? head->chunks : 1;
        if (i < LEAST_RUNS_KEPT ||
            (weight <= MOST_RUNS_KEPT && run->head.started_ms - head->started_ms < RUNS_KEPT_FOR_MS))
            VEC_PUSH(arena, &kept, head->id);
    }
    names_sort_unique(&kept);
    if (txn_prune_runs(arena, job->zk, &txn, &kept, &ignored) && txn.count > 0)
        commit_as_holder(arena, job, run, run->head, &txn, &ignored);
}

static bool require_legal_targets(struct arena *arena, const struct run_body *body, struct error *err)
{
    VEC_EACH (move, &body->plan)
        if (!brokers_are_legal_replicas(move->target))
            return error_set(err, ERR_REFUSED,
                             "%s: the replicas [%s] are empty or repeat a broker, which would delete data",
                             move_name(arena, move), brokers_text(arena, move->target));
    return true;
}

static void close_predecessor(struct arena *arena, struct txn *txn, const struct run *run,
                              const struct run_head *successor)
{
    struct run_head last = run->head;
    if (run_is_open(run)) {
        last.state = RUN_CANCELLED;
        last.note = arena_printf(arena, "taken over by run %s", successor->id);
    }
    if (last.id)
        txn_archive_head(arena, txn, &last);
}

enum commit run_begin(struct arena *arena, const struct job *job, struct run *run, struct run_head head,
                      const struct run_body *body, struct error *err)
{
    struct names chunks = encode_run_body(arena, body);
    head.partitions = body->plan.count;
    head.chunks = chunks.count;
    head.disk_moves = run->head.disk_moves;
    struct txn txn = {0};
    if (!require_legal_targets(arena, body, err) || !txn_add_missing_folders(arena, job->zk, &txn, err))
        return COMMIT_FAILED;
    txn_create_run_folder(arena, &txn, head.id);
    for (size_t i = 0; i < chunks.count; i++) {
        /* The latest run stays in force until the whole body is there. */
        if (txn.bytes > RUN_CHUNK_BYTES) {
            enum commit result = commit_as_holder(arena, job, run, run->head, &txn, err);
            if (result != COMMIT_APPLIED)
                return result;
            txn = (struct txn){0};
        }
        txn_create_chunk(arena, &txn, head.id, i, chunks.items[i]);
    }
    close_predecessor(arena, &txn, run, &head);
    txn_put_maintenance(arena, &txn, body->maintenance);
    enum commit result = commit_as_holder(arena, job, run, head, &txn, err);
    if (result == COMMIT_APPLIED)
        prune_runs(arena, job, run);
    return result;
}
