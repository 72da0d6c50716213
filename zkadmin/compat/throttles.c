#include "compat/throttles.h"

#include "base/clock.h"
#include "check/preflight/preflight.h"
#include "executor/notices.h"
#include "model/throttles.h"
#include "ops/throttle.h"
#include "steps/situation.h"
#include "store/commit.h"
#include "store/run_load.h"

#include <inttypes.h>

struct throttle_order {
    const struct plan *plan;
    bool removes, lists, of_dirs;
    int64_t rate;
};

/* Kafka's tool sets rates on every broker that holds any part of the plan's topics, and overwrites their lists. */
static struct throttle_scope scope_of(struct arena *arena, const struct cluster *cluster,
                                      const struct throttle_order *order)
{
    struct broker_list brokers = plan_brokers(arena, order->plan);
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (!brokers_contain_all(brokers, partition->replicas))
            brokers = brokers_union(arena, brokers, partition->replicas);
    struct throttle_scope scope = {0};
    throttle_scope_add_brokers(arena, &scope, brokers);
    const char *last_topic = NULL;
    VEC_EACH (move, order->plan) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        if (!order->lists || !partition)
            continue;
        if (!text_equal(move->topic, last_topic)) /* the plan is sorted, so it is new */
            VEC_PUSH(arena, &scope, (struct throttled){.entity = topic_entity(arena, move->topic)});
        last_topic = move->topic;
        if (!brokers_contain_all(partition->replicas, move->target))
            throttle_scope_add_copy(arena, &scope, move->topic, move->partition, partition->replicas, move->target);
    }
    return scope;
}

static struct throttle_scope scope_of_removal(struct arena *arena, const struct cluster *cluster)
{
    struct throttle_scope scope = {0};
    VEC_EACH (topic, &cluster->topics)
        VEC_PUSH(arena, &scope, (struct throttled){.entity = topic_entity(arena, topic->name)});
    VEC_EACH (broker, &cluster->brokers)
        VEC_PUSH(arena, &scope, (struct throttled){.entity = broker_entity(arena, broker->id)});
    return scope;
}

static struct config_edits edits_for(struct arena *arena, const struct cluster *cluster,
                                     const struct throttle_order *order, struct names *obstacles)
{
    struct config_edits edits = {0};
    struct throttle_scope scope = order->removes ? scope_of_removal(arena, cluster) : scope_of(arena, cluster, order);
    if (!order->removes && !order->of_dirs)
        throttles_want_on(arena, &edits, cluster, &scope, order->rate, OLD_LISTS_REPLACED);
    VEC_EACH (throttled, &scope) {
        const char *obstacle = config_obstacle(arena, cluster, throttled->entity);
        if (obstacle)
            VEC_PUSH(arena, obstacles, obstacle);
        if (order->of_dirs)
            config_edits_want(arena, &edits, cluster, NULL, throttled->entity, KEY_LOG_DIR_RATE,
                              arena_printf(arena, "%" PRId64, order->rate));
        if (order->removes)
            throttles_want_off(arena, &edits, cluster, NULL, throttled->entity, REMOVE_ALL);
    }
    return edits;
}

/* True if there were any. */
static bool drop_keys_of_run(struct config_edits *edits, const struct run *run)
{
    size_t count = edits->count;
    VEC_KEEP_IF(edit, edits, !override_key(run_override(run, edit->entity), edit->key));
    return edits->count < count;
}

static bool refuse_obstacles(struct context *ctx, const struct throttle_order *order, const struct names *obstacles)
{
    error_set(&ctx->err, ERR_REFUSED, "%s, because %s",
              order->removes ? "a throttle may still be set" : "the throttle cannot be set",
              names_text(ctx->arena, obstacles, 3));
    return error_hint(&ctx->err, "fix the znode, then run this command again; `zkadmin check` lists all such znodes");
}

/* The run is read after the configs: if it takes a key over meanwhile, our write fails on the config's version. */
static enum commit try_order(struct context *ctx, const struct throttle_order *order, bool *changed)
{
    struct arena *arena = ctx->arena;
    struct names obstacles = {0};
    const struct cluster *cluster = context_load(ctx, (struct load){.parts = LOAD_CONFIGS, .partitions = order->plan});
    const struct run *run = cluster ? run_load(arena, &ctx->source, &ctx->err) : NULL;
    if (!run)
        return COMMIT_FAILED;
    if (!cluster_takes_config_changes(cluster)) {
        if (!order->removes)
            context_warn(ctx, "the copy is unthrottled: %s", OLDEST_KAFKA_TEXT);
        return COMMIT_APPLIED;
    }
    struct config_edits edits = edits_for(arena, cluster, order, &obstacles);
    bool spared = drop_keys_of_run(&edits, run);
    /* Half a throttle is worse than none, while any part that can be removed should be. */
    if (obstacles.count > 0 && !order->removes)
        edits.count = 0;
    struct throttle_change change = {0};
    if ((edits.count > 0 && !require_zookeeper_controller(cluster, &ctx->err)) ||
        !throttle_prepare_edits(arena, ctx->source.zk, cluster, &edits, &change, &ctx->err))
        return COMMIT_FAILED;
    *changed |= change.configs > 0;
    enum commit outcome = throttle_commit(arena, ctx->source.zk, &change, &ctx->err);
    if (outcome != COMMIT_APPLIED)
        return outcome;
    if (spared)
        context_warn(ctx, "the throttles of zkadmin's run %s are left as they are; `zkadmin throttle` changes them",
                     run->head.id ? run->head.id : "");
    return obstacles.count == 0 || refuse_obstacles(ctx, order, &obstacles) ? COMMIT_APPLIED : COMMIT_FAILED;
}

static bool carry_out(struct context *ctx, const struct throttle_order *order, bool *changed)
{
    *changed = false;
    for (int setbacks = 0;;) {
        enum commit outcome = try_order(ctx, order, changed);
        if (!commit_again(&setbacks, outcome, &ctx->err))
            return outcome == COMMIT_APPLIED;
    }
}

static bool set_and_await(struct context *ctx, const struct throttle_order *order)
{
    bool changed;
    int64_t delay_ms = 0;
    if (!carry_out(ctx, order, &changed) || ((order->lists || order->of_dirs) && changed &&
                                             !notices_delay(ctx->arena, ctx->source.zk, &delay_ms, &ctx->err)))
        return false;
    if (delay_ms >= SECOND_MS)
        context_warn(ctx, "%s", notices_wait_text(ctx->arena, delay_ms));
    /* A move between disks begins at once, with no controller in between. */
    clock_sleep(order->of_dirs && changed && delay_ms < THROTTLE_GRACE_MS ? THROTTLE_GRACE_MS : delay_ms);
    return true;
}

bool throttles_set(struct context *ctx, const struct plan *plan, int64_t rate, bool lists)
{
    return set_and_await(ctx, &(struct throttle_order){.plan = plan, .lists = lists, .rate = rate});
}

bool throttles_set_for_dirs(struct context *ctx, const struct plan *plan, int64_t rate)
{
    return set_and_await(ctx, &(struct throttle_order){.plan = plan, .of_dirs = true, .rate = rate});
}

bool throttles_remove(struct context *ctx, const struct plan *plan, bool *removed)
{
    return carry_out(ctx, &(struct throttle_order){.plan = plan, .removes = true}, removed);
}
