#include "cli/commands/commands.h"

#include "format/values/values.h"
#include "model/throttles.h"
#include "ops/throttle.h"
#include "report/runs/throttles.h"
#include "report/screen.h"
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
        report_throttles(screen(stdout), ctx->arena, cluster, run);
    return ERR_NONE;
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
    struct throttle_change change;
    if (!context_open(ctx) || !change_throttle(&ctx->task, &chosen, &change))
        return context_failure(ctx);
    if (ctx->options.dry_run)
        return print_run_outcome(ctx, &(struct run_outcome){.dry_run = &change.writes}, ERR_NONE);
    int shown = show(ctx);
    if (shown != ERR_NONE || change.obstacles.count == 0)
        return shown;
    error_fill(&ctx->err, ERR_REFUSED, "the throttle could not be changed everywhere, because %s",
               names_text(ctx->arena, &change.obstacles, 3));
    error_fill_hint(&ctx->err, "fix the znode, then run this command again");
    return context_failure(ctx);
}
