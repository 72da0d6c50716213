#include "ops/throttle.h"
#include "base/units.h"
#include "cli/commands/commands.h"
#include "cli/running.h"
#include "format/values/values.h"
#include "model/throttles.h"
#include "report/fields.h"
#include "report/runs/throttles.h"
#include "store/run_load.h"

static int show(struct context *ctx)
{
    const struct run *run = run_load(ctx->arena, &ctx->source, &ctx->err);
    const struct cluster *cluster = run ? throttle_load(ctx->arena, &ctx->source, &ctx->err) : NULL;
    if (!cluster)
        return context_failure(ctx);
    if (!cluster_takes_config_changes(cluster))
        context_warn(ctx, "every copy is unthrottled here: %s", OLDEST_KAFKA_TEXT);
    if (ctx->options.json)
        report_throttles_json(stdout, cluster, run);
    else if (!ctx->options.quiet)
        report_throttles(stdout, ctx->arena, cluster, run);
    return ERR_NONE;
}

static bool confirm(struct context *ctx, const struct throttle_change *change, const struct pacing *chosen)
{
    int64_t rate = chosen->throttle;
    const char *configs = counted(ctx->arena, (int64_t)change->configs, "config");
    if (change->run_id)
        return context_confirm(ctx, "Set the throttle of run %s to %s?", change->run_id,
                               throttle_text(ctx->arena, chosen));
    if (rate == THROTTLE_OFF)
        return context_confirm(ctx, "Remove all throttles from %s, including those that zkadmin did not set?", configs);
    context_warn(ctx, "no run is open, so this throttle stays until you run `%s`",
                 context_suggest(ctx, "throttle off"));
    return context_confirm(ctx, "Set the throttle to %s? This changes %s.", rate_text(ctx->arena, rate), configs);
}

int cmd_throttle(struct context *ctx)
{
    if (ctx->arguments.count == 0)
        return context_open(ctx) ? show(ctx) : context_failure(ctx);
    struct pacing chosen = {0};
    if (!parse_throttle(ctx->arena, ctx->arguments.items[0], &chosen, &ctx->err))
        return context_failure(ctx);
    if (ctx->options.snapshot) {
        error_fill(&ctx->err, ERR_INPUT, "a throttle cannot be changed in a snapshot");
        error_fill_hint(&ctx->err, "give --zookeeper in place of --snapshot");
        return context_failure(ctx);
    }
    struct running running;
    struct throttle_change change;
    if (!running_open(ctx, &running) || !throttle_prepare(ctx->arena, ctx->source.zk, &chosen, &change, &ctx->err))
        return context_failure(ctx);
    running_warn_of_throttle(ctx, chosen.throttle);
    if (ctx->options.dry_run)
        return running_show_dry_run(&running, &change.writes);
    if (change.writes.count > 0 && !(confirm(ctx, &change, &chosen) &&
                                     throttle_apply(ctx->arena, ctx->source.zk, &chosen, change.run_id, &ctx->err)))
        return context_failure(ctx);
    int shown = show(ctx);
    if (shown != ERR_NONE || change.obstacles.count == 0)
        return shown;
    error_fill(&ctx->err, ERR_REFUSED, "the throttle could not be changed everywhere, because %s",
               names_text(ctx->arena, &change.obstacles, 3));
    error_fill_hint(&ctx->err, "fix the znode, then run this command again");
    return context_failure(ctx);
}
