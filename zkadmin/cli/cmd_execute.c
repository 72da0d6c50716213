#include "cli/commands.h"
#include "cli/planning.h"
#include "cli/running.h"
#include "executor/start.h"
#include "report/comparison.h"
#include "report/words.h"
#include "store/load.h"

struct vetted {
    struct run *run;
    struct cluster *cluster;
    struct run_body body;
    size_t changes; /* partitions that are not yet as the plan wants them */
};

static bool vet(struct running *running, const struct plan *plan, const struct sizes *sizes, bool silently,
                struct vetted *vetted)
{
    struct context *ctx = running->ctx;
    struct names topics = plan_topics(ctx->arena, plan);
    struct source tolerant = {.zk = ctx->source.zk, .tolerant = true}; /* so that preflight can tell all at once */
    struct cluster *cluster = vetted->cluster = cluster_load(ctx->arena, &ctx->source, NULL, &ctx->err);
    if (!cluster || !cluster_load_states(ctx->arena, &ctx->source, cluster, plan, &ctx->err) ||
        !cluster_load_configs(ctx->arena, &tolerant, cluster, &topics, &ctx->err) ||
        !running_preflight(running,
                           (struct preflight){.cluster = cluster, .plan = plan, .run = vetted->run, .sizes = sizes},
                           silently) ||
        (cluster->unreadable.count > 0 && !cluster_load_configs(ctx->arena, &ctx->source, cluster, &topics, &ctx->err)))
        return false;
    vetted->body = (struct run_body){.plan = *plan, .records = ARENA_NEW(ctx->arena, struct move_record, plan->count)};
    vetted->changes = 0;
    for (size_t i = 0; i < plan->count; i++) {
        const struct move_record *record = &vetted->body.records[i];
        vetted->body.records[i] = move_record_of(cluster, &plan->items[i], sizes);
        vetted->changes +=
            !brokers_equal(record->original, plan->items[i].target) || record->original_leader != record->leader;
    }
    return true;
}

static void show_cost(struct running *running, const struct vetted *vetted, const struct sizes *sizes)
{
    struct context *ctx = running->ctx;
    struct comparison_input input = {.cluster = vetted->cluster,
                                     .plan = &vetted->body.plan,
                                     .sizes = sizes,
                                     .throttle = ctx->options.pacing.throttle};
    struct comparison *comparison = ARENA_NEW(ctx->arena, struct comparison, 1);
    *comparison = comparison_of(ctx->arena, &input);
    running->comparison = comparison;
    if (running_preview_stream(running))
        report_comparison_summary(running_preview_stream(running), ctx->arena, comparison);
}

static int execute(struct running *running, const struct plan *plan, const struct sizes *sizes)
{
    struct context *ctx = running->ctx;
    struct vetted vetted = {.run = running_load_run(running)};
    if (!vetted.run)
        return context_failure(ctx);
    if (vetted.run->body && plan_equal(&vetted.run->body->plan, plan))
        return running_resume(running, vetted.run);
    if (!vet(running, plan, sizes, false, &vetted))
        return context_failure(ctx);
    if (vetted.changes == 0)
        return running_nothing_to_do(running, "nothing to do: the cluster is as the plan wants it");
    if (!running->comparison)
        show_cost(running, &vetted, sizes);
    struct run_head head = run_new_head(ctx->arena, &running->job, RUN_EXECUTE, &ctx->options.pacing);
    if (!running_set_pacing(running, plan, &head.pacing))
        return context_failure(ctx);
    if (!vetted.cluster->id && head.pacing.throttle != THROTTLE_OFF)
        context_warn(ctx, "this cluster has no id, so its Kafka may be older than 0.10.1 and ignore the throttle");
    if (ctx->options.dry_run)
        return running_rehearse(running, *vetted.run, &head, &vetted.body);

    /* The answer may take minutes, and the way back must be that of the cluster as it is then. */
    bool agreed =
        context_confirm(ctx, "Move %s?", counted(ctx->arena, (int64_t)vetted.changes, "partition")) &&
        (ctx->options.yes || ((vetted.run = running_load_run(running)) && vet(running, plan, sizes, true, &vetted)));
    if (!agreed || !(running->snapshot_before = running_save_snapshot(running, "before", head.id, &ctx->err)))
        return context_failure(ctx);
    running_start_clock(running);
    return running_drive(running, run_begin(ctx->arena, &running->job, vetted.run, head, &vetted.body, &ctx->err),
                         &head, &vetted.body);
}

int cmd_execute(struct context *ctx)
{
    struct running running;
    const struct sizes *sizes;
    const struct plan *plan = context_read_plan(ctx, ctx->arguments.items[0]);
    if (!plan || !running_refuse_idle_topic_options(ctx) || !context_read_sizes(ctx, &sizes) ||
        !running_open(ctx, &running))
        return context_failure(ctx);
    return execute(&running, plan, sizes);
}

int cmd_rebalance(struct context *ctx)
{
    struct running running;
    struct planning planning;
    if (!running_open(ctx, &running) || !planning_make(ctx, &planning))
        return context_failure(ctx);
    running.comparison = &planning.comparison;
    if (planning.planned->plan.count == 0)
        return running_nothing_to_do(&running, "nothing to do: no change of replicas or preferred leaders would help");
    if (running_preview_stream(&running))
        planning_report(running_preview_stream(&running), ctx, &planning, true);
    return execute(&running, &planning.planned->plan, planning.sizes);
}
