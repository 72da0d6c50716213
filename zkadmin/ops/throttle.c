#include "ops/throttle.h"

#include "base/units.h"
#include "check/preflight/preflight.h"
#include "executor/step_inputs.h"
#include "executor/transaction.h"
#include "model/paths.h"
#include "model/throttles.h"
#include "model/transit.h"
#include "ops/run/pacing.h"
#include "progress/batch_status.h"
#include "progress/left_copies.h"
#include "report/fields.h"
#include "store/load.h"
#include "store/run_load.h"
#include "store/run_write.h"
#include "store/write.h"

#include <inttypes.h>

static bool require_throttles(const struct cluster *cluster, int64_t rate, struct error *err)
{
    if (rate == THROTTLE_OFF || cluster_takes_config_changes(cluster))
        return require_zookeeper_controller(cluster, err);
    error_set(err, ERR_REFUSED, "every copy is unthrottled here: %s", OLDEST_KAFKA_TEXT);
    return error_hint(err, "to copy less at a time, give --batch and --per-broker to the command that moves");
}

static void note_if_unreadable(struct arena *arena, const struct cluster *cluster, const char *entity,
                               struct throttle_change *change)
{
    if (cluster_takes_config_changes(cluster) && cluster_unreadable_config(cluster, entity))
        VEC_PUSH(arena, &change->obstacles, config_obstacle(arena, cluster, entity));
}

static void add_overrides(struct arena *arena, const struct cluster *cluster, const struct run *run,
                          struct policies policies, struct planned_write *write, struct throttle_change *change)
{
    struct config_writes writes = overrides_to_write(arena, run, cluster, policies);
    struct run_head head = run->head;
    head.pacing = pacing_after_writes(arena, head.pacing, &writes);
    txn_put_head(arena, &write->txn, run, &head);
    txn_add_config_writes(arena, &write->txn, run, &writes);
    change->configs = writes.count;
    change->has_more = writes.full;
    VEC_EACH (override, &run->overrides)
        note_if_unreadable(arena, cluster, override->entity, change);
}

/* The holder stays as it is: its next write fails on the version, and it reads the new rate. */
static bool prepare_for_run(struct arena *arena, const struct source *source, struct run *run,
                            const struct pacing *chosen, struct throttle_change *change, struct error *err)
{
    int64_t rate = chosen->throttle;
    struct moves_read moves_read = {0};
    VEC_EACH (entry, &run->head.batch)
        VEC_PUSH(arena, &moves_read.moves, entry->move);
    const struct cluster *cluster = load_for_step(arena, source, run, &moves_read, err);
    if (!cluster || !require_throttles(cluster, rate, err))
        return false;
    bool rate_changes = pacing_take_throttle(&run->head.pacing, chosen);
    bool copying = run->head.batch.kind == BATCH_DATA && batch_count(run, cluster, ENTRY_IN_PROGRESS) > 0;
    copying |= left_copies(arena, run, cluster).count > 0;
    enum policy policy = rate == THROTTLE_OFF ? POLICY_REMOVE : copying ? POLICY_INSIST : POLICY_KEEP;
    struct planned_write write = {0};
    change->run_id = run->head.id;
    add_overrides(arena, cluster, run, (struct policies){policy, POLICY_KEEP}, &write, change);
    if (rate_changes || change->configs > 0)
        VEC_PUSH(arena, &change->writes, write);
    return true;
}

/* The moves in flight, in which what is in sync sends and the rest fetches; and the brokers that have a rate. The
 * cluster has the states of the moving partitions, and of no others. */
static struct throttle_scope scope_of_others(struct arena *arena, const struct cluster *cluster)
{
    struct throttle_scope scope = {0};
    VEC_EACH (config, &cluster->configs)
        if (config_get(config, KEY_LEADER_RATE) || config_get(config, KEY_FOLLOWER_RATE))
            throttle_scope_add(arena, &scope, config->entity);
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        if (!partition->state)
            continue;
        throttle_scope_add_copy(arena, &scope, topic->name, partition->id, partition->state->isr, partition->replicas);
        throttle_scope_add_brokers(arena, &scope, partition->replicas);
    }
    return scope;
}

static bool prepare_rate(struct arena *arena, const struct source *source, struct cluster *cluster, int64_t rate,
                         struct throttle_change *change, struct error *err)
{
    struct plan moving = cluster_moves_in_flight(arena, cluster);
    if (!cluster_load_more(arena, source, cluster, (struct load){.parts = LOAD_MOVING_STATES}, err))
        return false;
    struct throttle_scope scope = scope_of_others(arena, cluster);
    VEC_EACH (throttled, &scope)
        note_if_unreadable(arena, cluster, throttled->entity, change);
    VEC_EACH (move, &moving) {
        const struct unreadable *znode = cluster_unreadable(cluster, TOPIC_PATH, move->topic);
        if (!znode)
            znode = cluster_unreadable(cluster, STATE_PATH, move->topic, move->partition);
        if (znode)
            VEC_PUSH(arena, &change->obstacles, unreadable_znode_text(arena, znode));
    }
    struct config_edits edits = {0};
    bool between_disks = false;
    VEC_EACH (config, &cluster->configs) {
        if (!config_get(config, KEY_LOG_DIR_RATE))
            continue;
        between_disks = true;
        config_edits_want(arena, &edits, cluster, NULL, config->entity, KEY_LOG_DIR_RATE,
                          arena_printf(arena, "%" PRId64, rate));
    }
    if (scope.count == 0 && !between_disks && change->obstacles.count == 0) {
        error_set(err, ERR_REFUSED,
                  "there is nothing to throttle: no run is open, nothing is moving and no broker has a rate");
        return error_hint(err, "give --throttle RATE to the command that starts the move");
    }
    throttles_want_on(arena, &edits, cluster, &scope, rate, OLD_LISTS_KEPT);
    return throttle_prepare_edits(arena, source->zk, cluster, &edits, change, err);
}

static bool prepare_off(struct arena *arena, struct zk *zk, const struct cluster *cluster,
                        struct throttle_change *change, struct error *err)
{
    struct config_edits edits = {0};
    VEC_EACH (config, &cluster->configs)
        throttles_want_off(arena, &edits, cluster, NULL, config->entity, REMOVE_ALL);
    VEC_EACH (znode, &cluster->unreadable)
        if (text_starts_with(znode->path, PATH_CONFIG "/"))
            note_if_unreadable(arena, cluster, znode->path + sizeof PATH_CONFIG, change);
    return throttle_prepare_edits(arena, zk, cluster, &edits, change, err);
}

static bool prepare_for_others(struct arena *arena, const struct source *source, const struct run *run, int64_t rate,
                               struct throttle_change *change, struct error *err)
{
    struct cluster *cluster = throttle_load(arena, source, err);
    if (!cluster || !require_throttles(cluster, rate, err))
        return false;
    /* What an ended run could not put back goes first. Else the next run would take our edit for a stripped throttle.
     */
    if (run->overrides.count > 0) {
        struct planned_write write = {0};
        enum policy policy = rate == THROTTLE_OFF ? POLICY_REMOVE : POLICY_RESTORE;
        add_overrides(arena, cluster, run, (struct policies){policy, POLICY_RESTORE}, &write, change);
        change->has_more = change->configs > 0;
        if (change->has_more) {
            VEC_PUSH(arena, &change->writes, write);
            return true;
        }
    }
    return rate == THROTTLE_OFF ? prepare_off(arena, source->zk, cluster, change, err)
                                : prepare_rate(arena, source, cluster, rate, change, err);
}

struct cluster *throttle_load(struct arena *arena, const struct source *source, struct error *err)
{
    struct znode configured;
    return source_read_one(arena, source, PATH_TOPIC_CONFIGS, READ_CHILDREN, &configured, err)
               ? cluster_load(arena, source,
                              (struct load){.parts = LOAD_ALL_TOPICS | LOAD_CONFIGS, .topics = &configured.children},
                              err)
               : NULL;
}

bool throttle_prepare_edits(struct arena *arena, struct zk *zk, const struct cluster *cluster,
                            struct config_edits *edits, struct throttle_change *change, struct error *err)
{
    config_edits_settle(edits);
    for (size_t next = 0; next < edits->count;) {
        struct config_writes writes = edits_to_write(arena, edits, cluster, &next);
        struct planned_write write = {0};
        if (writes.count == 0)
            continue;
        if (change->writes.count == 0 && !txn_ensure_broker_configs(arena, zk, &write.txn, err))
            return false;
        txn_add_config_writes(arena, &write.txn, NULL, &writes);
        change->configs += writes.count;
        VEC_PUSH(arena, &change->writes, write);
    }
    return true;
}

enum commit throttle_commit(struct arena *arena, struct zk *zk, const struct throttle_change *change, struct error *err)
{
    enum commit result = COMMIT_APPLIED;
    for (size_t i = 0; result == COMMIT_APPLIED && i < change->writes.count; i++)
        result = store_commit(arena, zk, &change->writes.items[i].txn, err);
    return result;
}

static bool throttle_prepare(struct arena *arena, struct zk *zk, const struct pacing *chosen,
                             struct throttle_change *change, struct error *err)
{
    struct source source = {.zk = zk};
    struct run *run = run_load_whole(arena, &source, err);
    *change = (struct throttle_change){0};
    if (run && !run_is_open(run) && chosen->throttle_high > 0) {
        error_set(err, ERR_REFUSED, "no run is open, and only a run can move the rate within a range");
        return error_hint(err, "give one rate, or give the range with --throttle to the command that starts the move");
    }
    bool prepared = run && (run_is_open(run) ? prepare_for_run(arena, &source, run, chosen, change, err)
                                             : prepare_for_others(arena, &source, run, chosen->throttle, change, err));
    names_sort_unique(&change->obstacles);
    return prepared;
}

bool throttle_prepare_put_back(struct arena *arena, struct zk *zk, struct throttle_change *change, struct error *err)
{
    struct source source = {.zk = zk};
    const struct run *run = run_load(arena, &source, err);
    struct cluster *cluster = run ? throttle_load(arena, &source, err) : NULL;
    *change = (struct throttle_change){0};
    if (!cluster || !require_zookeeper_controller(cluster, err))
        return false;
    if (run_is_open(run))
        return error_set(err, ERR_BUSY, "run %s has begun meanwhile", run->head.id);
    struct planned_write write = {0};
    add_overrides(arena, cluster, run, (struct policies){POLICY_RESTORE, POLICY_RESTORE}, &write, change);
    if (change->configs > 0)
        VEC_PUSH(arena, &change->writes, write);
    change->left_copies = left_copies(arena, run, cluster);
    return true;
}

bool throttle_put_back(struct arena *arena, struct zk *zk, struct throttle_change *change, struct error *err)
{
    for (int setbacks = 0;;) {
        enum commit result = throttle_commit(arena, zk, change, err);
        if (!commit_again(&setbacks, result, err) && (result != COMMIT_APPLIED || !change->has_more))
            return result == COMMIT_APPLIED;
        if (!throttle_prepare_put_back(arena, zk, change, err))
            return false;
    }
}

static bool throttle_apply(struct arena *arena, struct zk *zk, const struct pacing *chosen, const char *run_id,
                           struct error *err)
{
    struct arena *scratch = arena_child(arena);
    for (int setbacks = 0;; arena_reset(scratch)) {
        struct throttle_change change;
        if (!throttle_prepare(scratch, zk, chosen, &change, err))
            return false;
        if (!text_equal(change.run_id, run_id))
            return error_set(err, ERR_REFUSED, "a run began or ended meanwhile; look at `zkadmin throttle` again");
        enum commit result = throttle_commit(scratch, zk, &change, err);
        if (!commit_again(&setbacks, result, err) && (result != COMMIT_APPLIED || !change.has_more))
            return result == COMMIT_APPLIED;
    }
}

static bool confirm(struct task *task, const struct throttle_change *change, const struct pacing *chosen)
{
    int64_t rate = chosen->throttle;
    const char *configs = counted(task->arena, (int64_t)change->configs, "config");
    if (change->run_id)
        return task_confirm(task, "Set the throttle of run %s to %s?", change->run_id,
                            throttle_text(task->arena, chosen));
    if (rate == THROTTLE_OFF)
        return task_confirm(task, "Remove all throttles from %s, including those that zkadmin did not set?", configs);
    task_warn(task, "no run is open, so this throttle stays until you run `%s`", task_suggest(task, "throttle off"));
    return task_confirm(task, "Set the throttle to %s? This changes %s.", rate_text(task->arena, rate), configs);
}

bool change_throttle(struct task *task, const struct pacing *chosen, struct throttle_change *change)
{
    struct zk *zk = task->source->zk;
    if (!task_start_job(task) || !throttle_prepare(task->arena, zk, chosen, change, task->err))
        return false;
    warn_of_low_throttle(task, chosen->throttle);
    return task->order.dry_run || change->writes.count == 0 ||
           (confirm(task, change, chosen) && throttle_apply(task->arena, zk, chosen, change->run_id, task->err));
}
