#include "ops/end_hold.h"

#include "check/preflight/preflight.h"
#include "model/paths.h"
#include "ops/task/brokers.h"
#include "ops/task/topics.h"
#include "report/runs/restore.h"
#include "store/holds.h"
#include "store/load.h"
#include "store/write.h"

#define HINT                                                                                                           \
    "set the retention that each topic should have with kafka-configs.sh (for ever is a large number here, since -1 "  \
    "is the hold), and then give --end-hold --allow-data-loss"

struct hold_ending {
    struct holds holds;
    VEC(struct txn) txns; /* one for each of those */
};

static struct names topics_of(struct arena *arena, const struct holds *holds)
{
    struct names topics = {0};
    VEC_EACH (hold, holds)
        VEC_PUSH(arena, &topics, entity_topic(hold->entity));
    return topics;
}

/* A run puts back the retention that it found, which is the held one. */
static bool check_can_end(const struct cluster *cluster, const struct run *run, const struct override *hold,
                          struct error *err)
{
    const struct unreadable *unreadable = cluster_unreadable_config(cluster, hold->entity);
    if (unreadable) {
        error_set(err, unreadable->denied ? ERR_UNREACHABLE : ERR_REFUSED, "%s: %s", unreadable->path,
                  unreadable->cause);
        return error_hint(err, "repair that znode, or leave its topic out with --exclude");
    }
    if (!override_key(run_override(run, hold->entity), KEY_RETENTION))
        return true;
    error_set(err, ERR_BUSY, "a run has shortened the retention of %s while it moves", entity_topic(hold->entity));
    return error_hint(err, "wait until that run has ended, or leave the topic out with --exclude");
}

/* `topics` is sorted, or NULL for all. */
static bool prepare(struct arena *arena, struct zk *zk, const struct names *topics, struct hold_ending *ending,
                    struct error *err)
{
    struct source source = {.zk = zk};
    *ending = (struct hold_ending){0};
    if (!holds_load(arena, &source, &ending->holds, err))
        return false;
    VEC_KEEP_IF(hold, &ending->holds, !topics || names_contain(topics, entity_topic(hold->entity)));
    struct names held = topics_of(arena, &ending->holds);
    const struct run *run;
    const struct cluster *cluster = cluster_load(
        arena, &source, (struct load){.parts = LOAD_CONFIGS_IF_ALLOWED, .topics = &held, .run = &run}, err);
    if (!cluster || !require_rules(&(struct preflight){.scope = IN_EACH_WRITE, .cluster = cluster}, err))
        return false;
    VEC_EACH (hold, &ending->holds) {
        if (!check_can_end(cluster, run, hold, err))
            return false;
        const struct config *config = cluster_loaded_config(cluster, hold->entity);
        struct txn txn = {0};
        hold->keys = hold_in_force(arena, hold, config);
        if (hold->keys.count > 0) {
            struct config ended = *config;
            config_end_hold(arena, &ended, &hold->keys);
            txn_put_config(arena, &txn, &ended);
        }
        txn_delete(arena, &txn, arena_printf(arena, HOLD_PATH, entity_topic(hold->entity)), hold->version);
        VEC_PUSH(arena, &ending->txns, txn);
    }
    return true;
}

/* Ends those that were shown, and no other, also if they have to be read again. */
static bool write_all(struct arena *arena, struct zk *zk, const struct hold_ending *ending, struct error *err)
{
    struct names topics = topics_of(arena, &ending->holds);
    struct hold_ending left = *ending;
    int setbacks = 0;
    for (;;) {
        enum commit result = COMMIT_APPLIED;
        for (size_t i = 0; result == COMMIT_APPLIED && i < left.txns.count; i++)
            result = store_commit(arena, zk, &left.txns.items[i], err);
        if (!commit_again(&setbacks, result, err))
            return result == COMMIT_APPLIED;
        if (!prepare(arena, zk, &topics, &left, err))
            return false;
    }
}

bool end_hold(struct task *task, struct holds *ended)
{
    const struct names *topics;
    struct hold_ending ending;
    if (!task_meet_brokers(task) || !task_choose_topics(task, &topics) ||
        !prepare(task->arena, task->source->zk, topics, &ending, task->err))
        return false;
    *ended = ending.holds;
    size_t held = 0;
    VEC_EACH (hold, ended)
        held += hold->keys.count > 0;
    FILE *stream = task_preview_stream(task);
    if (stream) {
        report_hold_ending_text(task->arena, stream, ended, task->brokers);
        fflush(stream);
    }
    if (held == 0) {
        task_say(task, "%s is held", topics ? "none of these topics" : "no topic");
        return task->order.dry_run || write_all(task->arena, task->source->zk, &ending, task->err);
    }
    if (task->order.dry_run) {
        task_say(task, "to end the hold, " HINT);
        return true;
    }
    if (!task->order.guards.allow_data_loss) {
        error_set(task->err, ERR_REFUSED, "when the hold ends, Kafka deletes for good what those settings do not keep");
        return error_hint(task->err, HINT);
    }
    if (!task_confirm(task, "End the hold on %zu topic%s?", held, text_plural(held)) ||
        !write_all(task->arena, task->source->zk, &ending, task->err))
        return false;
    task_say(task, "the hold on %zu topic%s has ended", held, text_plural(held));
    return true;
}
