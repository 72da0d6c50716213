#include "compat/throttles.h"

#include "executor/job.h"
#include "store/load.h"
#include "store/run_load.h"
#include "store/write.h"

#include <inttypes.h>

#define KEY_LOG_DIR_RATE "replica.alter.log.dirs.io.max.bytes.per.second"

/* One attempt at changing configs. */
struct editor {
    struct arena *arena;
    const struct plan *plan;
    const char *rate; /* NULL removes throttles */
    bool lists;
    const struct cluster *cluster;
    const struct run *run;
    VEC(struct config) changed;
    bool spared; /* a key of the run's */
};

static void edit(struct editor *editor, const char *entity, const struct config_entry *entries, size_t count)
{
    const struct config *now = cluster_config(editor->cluster, entity);
    struct config config = now ? *now : (struct config){.entity = entity};
    bool changed = false;
    for (const struct config_entry *entry = entries; entry < entries + count; entry++) {
        if (override_key(run_override(editor->run, entity), entry->key)) {
            editor->spared = true;
        } else if (!text_equal(config_get(&config, entry->key), entry->value)) {
            config_set(editor->arena, &config, entry->key, entry->value);
            changed = true;
        }
    }
    if (changed)
        VEC_PUSH(editor->arena, &editor->changed, config);
}

/* Where a partition gains replicas, all old ones may send and the new ones fetch. */
static void edit_lists(struct editor *editor)
{
    struct text leaders = {0}, followers = {0};
    const struct move *end = editor->plan->items + editor->plan->count;
    VEC_EACH (move, editor->plan) {
        const struct partition *partition = cluster_partition(editor->cluster, move->topic, move->partition);
        if (editor->rate && partition && !brokers_contain_all(partition->replicas, move->target)) {
            throttle_list_add(editor->arena, &leaders, move->partition, partition->replicas);
            throttle_list_add(editor->arena, &followers, move->partition,
                              brokers_without(editor->arena, move->target, partition->replicas));
        }
        if (move + 1 < end && text_equal(move[1].topic, move->topic))
            continue;
        struct config_entry entries[] = {{KEY_LEADER_REPLICAS, editor->rate ? text_string(&leaders) : NULL},
                                         {KEY_FOLLOWER_REPLICAS, editor->rate ? text_string(&followers) : NULL}};
        if (cluster_topic(editor->cluster, move->topic))
            edit(editor, topic_entity(editor->arena, move->topic), entries, COUNT_OF(entries));
        leaders = followers = (struct text){0};
    }
}

static struct broker_list brokers_concerned(struct editor *editor)
{
    VEC(broker_id) ids = {0};
    VEC_EACH (move, editor->plan)
        for (size_t i = 0; i < move->target.count; i++)
            VEC_PUSH(editor->arena, &ids, move->target.items[i]);
    VEC_EACH (topic, &editor->cluster->topics)
        VEC_EACH (partition, &topic->partitions)
            for (size_t i = 0; i < partition->replicas.count; i++)
                VEC_PUSH(editor->arena, &ids, partition->replicas.items[i]);
    return brokers_sorted_unique(editor->arena, (struct broker_list){ids.items, ids.count});
}

static void edit_rates(struct editor *editor)
{
    if (editor->rate) {
        struct config_entry rates[] = {{KEY_LEADER_RATE, editor->rate}, {KEY_FOLLOWER_RATE, editor->rate}};
        struct broker_list brokers = brokers_concerned(editor);
        for (size_t i = 0; i < brokers.count; i++)
            edit(editor, broker_entity(editor->arena, brokers.items[i]), rates, COUNT_OF(rates));
        return;
    }
    static const struct config_entry none[] = {
        {KEY_LEADER_RATE, NULL}, {KEY_FOLLOWER_RATE, NULL}, {KEY_LOG_DIR_RATE, NULL}};
    VEC_EACH (broker, &editor->cluster->brokers)
        edit(editor, broker_entity(editor->arena, broker->id), none, COUNT_OF(none));
}

/* The run is read after the configs: if it takes a key over meanwhile, our write fails on the config's version. */
static bool load(struct context *ctx, struct editor *editor)
{
    struct names topics = plan_topics(ctx->arena, editor->plan);
    struct cluster *cluster = cluster_load(ctx->arena, &ctx->source, &topics, &ctx->err);
    if (!cluster || !cluster_load_configs(ctx->arena, &ctx->source, cluster, NULL, &ctx->err))
        return false;
    editor->cluster = cluster;
    editor->run = run_load(ctx->arena, &ctx->source, &ctx->err);
    return editor->run != NULL;
}

static enum commit commit_changes(struct context *ctx, const struct editor *editor)
{
    struct txn txn = {0};
    VEC_EACH (config, &editor->changed) {
        txn_put_config(ctx->arena, &txn, config);
        if (txn.bytes < TXN_BYTE_LIMIT / 4 && config + 1 < editor->changed.items + editor->changed.count)
            continue;
        enum commit outcome = store_commit(ctx->arena, ctx->source.zk, &txn, &ctx->err);
        if (outcome != COMMIT_APPLIED)
            return outcome;
        txn = (struct txn){0};
    }
    return COMMIT_APPLIED;
}

static bool change_configs(struct context *ctx, struct editor order, bool *changed)
{
    for (int attempt = 1;; attempt++) {
        struct editor editor = order;
        if (!load(ctx, &editor))
            return false;
        if (editor.lists)
            edit_lists(&editor);
        edit_rates(&editor);
        *changed |= editor.changed.count > 0;
        if (editor.changed.count > 0 && !require_zookeeper_controller(editor.cluster, &ctx->err))
            return false;
        enum commit outcome = commit_changes(ctx, &editor);
        if (outcome == COMMIT_APPLIED && editor.spared)
            context_warn(ctx, "the throttles of zkadmin's run %s are left as they are; `zkadmin throttle` changes them",
                         editor.run->head.id ? editor.run->head.id : "");
        if (outcome == COMMIT_APPLIED || outcome == COMMIT_FAILED || attempt == MOST_ATTEMPTS)
            return outcome == COMMIT_APPLIED;
        ctx->err = (struct error){0};
    }
}

bool throttles_set(struct context *ctx, const struct plan *plan, int64_t rate, bool lists)
{
    const char *text = arena_printf(ctx->arena, "%" PRId64, rate);
    return change_configs(ctx, (struct editor){.arena = ctx->arena, .plan = plan, .rate = text, .lists = lists},
                          &(bool){false});
}

bool throttles_remove(struct context *ctx, const struct plan *plan, bool *removed)
{
    *removed = false;
    return change_configs(ctx, (struct editor){.arena = ctx->arena, .plan = plan, .lists = true}, removed);
}
