#include "cli/commands.h"
#include "report/runs.h"
#include "store/run_load.h"

int cmd_runs(struct context *ctx)
{
    struct run_history history;
    const struct run *latest = context_open(ctx) ? run_load(ctx->arena, &ctx->source, &ctx->err) : NULL;
    if (!latest || !run_load_history(ctx->arena, &ctx->source, latest, &history, &ctx->err))
        return context_failure(ctx);
    if (ctx->options.json)
        report_runs_json(stdout, ctx->arena, history.items, history.count, latest);
    else if (!ctx->options.quiet || run_is_open(latest))
        report_runs(stdout, ctx->arena, history.items, history.count, latest);
    return ERR_NONE;
}
