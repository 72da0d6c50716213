/* What a plan leaves undone, though the operator may think it done. */
#include "cli/planning.h"

#include "planner/targets.h"
#include "report/words.h"

/* A run that failed or was cancelled can leave partitions with one replica too many. */
static void warn_of_mixed_factors(struct context *ctx, const struct cluster *cluster, const struct goal *goal)
{
    if (goal->replication_factor > 0)
        return;
    struct names mixed = {0};
    VEC_EACH (topic, &cluster->topics) {
        struct factors factors = topic_factors(cluster, NULL, topic);
        if (factors.least < factors.most && goal_covers(goal, topic))
            VEC_PUSH(ctx->arena, &mixed,
                     arena_printf(ctx->arena, "%s (%zu to %zu)", topic->name, factors.least, factors.most));
    }
    if (mixed.count > 0)
        context_warn(ctx,
                     "this plan keeps the mixed replication factors of %s; if a run left them, `zkadmin resume` or "
                     "`zkadmin rollback --run ID` mends that, as does planning with --topics and --rf N",
                     names_text(ctx->arena, &mixed, 5));
}

/* No error, since planning again after a dead broker was emptied must give an empty plan. */
static void warn_of_unknown_brokers(struct context *ctx, const struct cluster *cluster, const struct goal *goal)
{
    struct broker_list retired = goal->drain;
    VEC_EACH (pair, &goal->replacements)
        retired = brokers_union(ctx->arena, retired, (struct broker_list){&pair->old_id, 1});
    VEC(broker_id) unknown = {0};
    VEC_EACH (id, &retired)
        if (!cluster_knows_broker(cluster, *id))
            VEC_PUSH(ctx->arena, &unknown, *id);
    if (unknown.count > 0)
        context_warn(ctx, "nothing moves off broker%s %s: not registered, and with no replica; is that the right id?",
                     text_plural(unknown.count),
                     brokers_text(ctx->arena, (struct broker_list){unknown.items, unknown.count}));
}

static bool needs_retired_broker(const struct goal *goal, const struct topic *topic)
{
    VEC_EACH (partition, &topic->partitions)
        VEC_EACH (id, &partition->replicas)
            if (goal_retires(goal, *id))
                return true;
    return false;
}

/* Switching the broker off is the next thing that its operator does. */
static void warn_of_replicas_left(struct context *ctx, const struct cluster *cluster, const struct goal *goal)
{
    struct names left = {0};
    VEC_EACH (topic, &cluster->topics)
        if (!goal_covers(goal, topic) && needs_retired_broker(goal, topic))
            VEC_PUSH(ctx->arena, &left, topic->name);
    if (left.count > 0)
        context_warn(ctx, "a drained or replaced broker keeps replicas of %s outside this plan: %s",
                     counted(ctx->arena, (int64_t)left.count, "topic"), names_text(ctx->arena, &left, 5));
}

void planning_warn(struct context *ctx, const struct planning *planning, const struct goal *goal)
{
    warn_of_mixed_factors(ctx, planning->cluster, goal);
    warn_of_unknown_brokers(ctx, planning->cluster, goal);
    warn_of_replicas_left(ctx, planning->cluster, goal);
    const struct plan *undemoted = &planning->planned->undemoted;
    if (undemoted->count > 0)
        context_warn(ctx, "a demoted broker still leads %s, for want of another replica; --drain or --rf gives one",
                     plan_text(ctx->arena, undemoted));
}
