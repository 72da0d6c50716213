#include "cli/commands/commands.h"

#include "ops/run/history.h"
#include "report/runs/history.h"
#include "report/screen.h"
#include "store/run_load.h"

static bool show_one(struct context *ctx, const struct run *latest)
{
    const struct run_head *head = find_recorded_run(&ctx->task, latest, ctx->arguments.items[0]);
    if (!head)
        return false;
    const struct run_body *body = NULL;
    if (ctx->options.snapshot && !run_is_open(latest))
        context_say(ctx, "a snapshot keeps the partitions of a run only while that run is open");
    else if (!(body = run_load_body(ctx->arena, &ctx->source, head, &ctx->err)))
        return false;
    if (ctx->options.json)
        report_one_run_json(stdout, ctx->arena, head, body, latest);
    else if (!ctx->options.quiet || (run_is_open(latest) && text_equal(head->id, latest->head.id)))
        report_one_run(screen(stdout), ctx->arena, head, body, latest);
    return true;
}

static bool show_all(struct context *ctx, const struct run *latest)
{
    struct run_history history;
    if (!run_load_history(ctx->arena, &ctx->source, latest, &history, &ctx->err))
        return false;
    if (ctx->options.json)
        report_runs_json(stdout, ctx->arena, history.items, history.count, latest);
    else if (!ctx->options.quiet || run_is_open(latest))
        report_runs(screen(stdout), ctx->arena, history.items, history.count, latest);
    return true;
}

int cmd_runs(struct context *ctx)
{
    const struct run *latest = context_open(ctx) ? run_load(ctx->arena, &ctx->source, &ctx->err) : NULL;
    return latest && (ctx->arguments.count > 0 ? show_one : show_all)(ctx, latest) ? ERR_NONE : context_failure(ctx);
}
