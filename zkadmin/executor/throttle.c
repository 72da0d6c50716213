#include "executor/throttle.h"

#include "executor/sight.h"
#include "executor/transaction.h"
#include "model/fate.h"
#include "model/paths.h"
#include "store/load.h"
#include "store/run_load.h"
#include "store/run_write.h"
#include "store/write.h"

#include <inttypes.h>

enum { MOST_ROUNDS = 200 };

/* The holder stays as it is: its next write fails on the version, and it reads the new rate. */
static bool prepare_for_run(struct arena *arena, const struct source *source, struct run *run, int64_t rate,
                            struct throttle_change *change, struct error *err)
{
    struct sight sight = {0};
    VEC_EACH (entry, &run->head.batch)
        VEC_PUSH(arena, &sight.moves, entry->move);
    const struct cluster *cluster = sight_load(arena, source, run, &sight, err);
    if (!cluster || !require_zookeeper_controller(cluster, err))
        return false;
    bool rate_changes = run->head.pacing.throttle != rate;
    run->head.pacing.throttle = rate;
    bool copying = run->head.batch.kind == BATCH_DATA && batch_count(run, cluster, FATE_FLYING) > 0;
    struct config_writes writes =
        overrides_to_write(arena, run, cluster, (struct policies){copying ? POLICY_INSIST : POLICY_KEEP, POLICY_KEEP});
    struct rehearsed_write write = {0};
    txn_put_head(arena, &write.txn, run, &run->head);
    txn_add_config_writes(arena, &write.txn, run, &writes);
    *change = (struct throttle_change){.run_id = run->head.id, .configs = writes.count, .has_more = writes.full};
    if (rate_changes || writes.count > 0)
        VEC_PUSH(arena, &change->writes, write);
    return true;
}

static void want(struct arena *arena, const struct cluster *cluster, struct config_edits *edits,
                 struct config_edit edit)
{
    edit.before = config_get(cluster_config(cluster, edit.entity), edit.key);
    if (!text_equal(edit.before, edit.after))
        VEC_PUSH(arena, edits, edit);
}

/* Moves that were begun with no throttle get lists too: what is in sync sends, and the rest fetches. */
static void want_lists(struct arena *arena, const struct cluster *cluster, const struct topic *topic,
                       struct config_edits *edits)
{
    const char *entity = topic_entity(arena, topic->name);
    struct text senders = {0}, fetchers = {0};
    VEC_EACH (partition, &topic->partitions) {
        if (!partition->state)
            continue;
        throttle_list_add(arena, &senders, partition->id, partition->state->isr);
        throttle_list_add(arena, &fetchers, partition->id,
                          brokers_without(arena, partition->replicas, partition->state->isr));
    }
    const char *keys[] = {KEY_LEADER_REPLICAS, KEY_FOLLOWER_REPLICAS}, *lists[] = {senders.items, fetchers.items};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const char *present = config_get(cluster_config(cluster, entity), keys[i]);
        if (lists[i] && (!present || !*present))
            want(arena, cluster, edits, (struct config_edit){entity, keys[i], NULL, lists[i]});
    }
}

/* The cluster has the states of the moving partitions, and of no others. */
static struct config_edits edits_for_rate(struct arena *arena, const struct cluster *cluster, int64_t rate,
                                          size_t *throttled)
{
    struct config_edits edits = {0};
    struct names brokers = {0};
    VEC_EACH (config, &cluster->configs) {
        VEC_EACH (entry, &config->entries) {
            if (rate == THROTTLE_OFF && (is_throttle_rate_key(entry->key) || is_throttle_list_key(entry->key)))
                want(arena, cluster, &edits, (struct config_edit){config->entity, entry->key, NULL, NULL});
            else if (is_throttle_rate_key(entry->key))
                VEC_PUSH(arena, &brokers, config->entity);
        }
    }
    for (size_t i = 0; rate != THROTTLE_OFF && i < cluster->topics.count; i++) {
        want_lists(arena, cluster, &cluster->topics.items[i], &edits);
        VEC_EACH (partition, &cluster->topics.items[i].partitions)
            for (size_t j = 0; partition->state && j < partition->replicas.count; j++)
                VEC_PUSH(arena, &brokers, broker_entity(arena, partition->replicas.items[j]));
    }
    names_sort_unique(&brokers);
    VEC_EACH (entity, &brokers) {
        want(arena, cluster, &edits,
             (struct config_edit){*entity, KEY_LEADER_RATE, NULL, arena_printf(arena, "%" PRId64, rate)});
        want(arena, cluster, &edits,
             (struct config_edit){*entity, KEY_FOLLOWER_RATE, NULL, arena_printf(arena, "%" PRId64, rate)});
    }
    *throttled = brokers.count;
    config_edits_settle(&edits);
    return edits;
}

static bool prepare_for_others(struct arena *arena, const struct source *source, const struct run *run, int64_t rate,
                               struct throttle_change *change, struct error *err)
{
    struct cluster *cluster = cluster_load(arena, source, NULL, err);
    if (!cluster || !require_zookeeper_controller(cluster, err))
        return false;
    struct plan moving = cluster_moves_in_flight(arena, cluster);
    if (!cluster_load_states(arena, source, cluster, &moving, err) ||
        !cluster_load_configs(arena, source, cluster, NULL, err))
        return false;
    size_t throttled;
    struct config_edits edits = edits_for_rate(arena, cluster, rate, &throttled);
    if (rate != THROTTLE_OFF && throttled == 0) {
        error_set(err, ERR_REFUSED,
                  "there is nothing to throttle: no run is open, nothing is moving and no broker has a rate");
        return error_hint(err, "give --throttle RATE to the command that starts the move");
    }
    *change = (struct throttle_change){0};
    for (size_t next = 0; next < edits.count;) {
        struct config_writes writes = edits_to_write(arena, &edits, cluster, &next);
        struct rehearsed_write write = {0};
        if (!txn_ensure_folder(arena, source->zk, &write.txn, PATH_BROKER_CONFIGS, err))
            return false;
        txn_add_config_writes(arena, &write.txn, run, &writes);
        change->configs += writes.count;
        if (writes.count > 0)
            VEC_PUSH(arena, &change->writes, write);
    }
    return true;
}

bool throttle_prepare(struct arena *arena, struct zk *zk, int64_t rate, struct throttle_change *change,
                      struct error *err)
{
    struct source source = {.zk = zk};
    struct run *run = run_load_whole(arena, &source, err);
    if (!run)
        return false;
    return run_is_open(run) ? prepare_for_run(arena, &source, run, rate, change, err)
                            : prepare_for_others(arena, &source, run, rate, change, err);
}

bool throttle_apply(struct arena *arena, struct zk *zk, int64_t rate, const char *run_id, struct error *err)
{
    struct arena *scratch = arena_child(arena);
    struct error cause = {.kind = ERR_BUSY, .message = "something else keeps changing the throttles"};
    for (int round = 0; round < MOST_ROUNDS; round++, arena_reset(scratch)) {
        struct throttle_change change;
        if (!throttle_prepare(scratch, zk, rate, &change, err))
            return false;
        if (!text_equal(change.run_id, run_id))
            return error_set(err, ERR_REFUSED, "a run began or ended meanwhile; look at `zkadmin throttle` again");
        if (change.writes.count == 0)
            return true;
        enum commit result = store_commit(scratch, zk, &change.writes.items[0].txn, &cause);
        if (result == COMMIT_APPLIED && change.writes.count == 1 && !change.has_more)
            return true;
        if (result == COMMIT_FAILED)
            break;
    }
    *err = cause;
    return false;
}
