#include "cli/commands/commands.h"

#include "ops/run/history.h"
#include "report/runs/history.h"
#include "report/screen.h"
#include "store/activity_load.h"
#include "store/roll_store.h"
#include "store/run_load.h"

static bool show_roll(struct context *ctx, const struct roll *roll, const struct records *records)
{
    if (ctx->options.json)
        report_one_roll_json(stdout, ctx->arena, roll, records);
    else if (!ctx->options.quiet || (roll == &records->activity->roll && !roll->cancelled))
        report_one_roll(screen(stdout), ctx->arena, roll, records);
    return true;
}

static bool show_one(struct context *ctx, struct records *records)
{
    const struct run *latest = records->latest;
    const struct roll *roll = records_roll(ctx->arena, records, ctx->arguments.items[0]);
    if (roll)
        return show_roll(ctx, roll, records);
    const struct run_head *head = find_recorded_run(&ctx->task, latest, ctx->arguments.items[0]);
    if (!head)
        return false;
    const struct run_body *body = NULL;
    if (ctx->options.snapshot && !run_is_open(latest))
        context_say(ctx, "a snapshot keeps the partitions of a run only while that run is open");
    else if (!(body = run_load_body(ctx->arena, &ctx->source, head, &ctx->err)))
        return false;
    if (ctx->options.json)
        report_one_run_json(stdout, ctx->arena, head, body, records);
    else if (!ctx->options.quiet || (run_is_open(latest) && text_equal(head->id, latest->head.id)))
        report_one_run(screen(stdout), ctx->arena, head, body, records);
    return true;
}

static bool show_all(struct context *ctx, struct records *records)
{
    struct run_history history;
    if (!run_load_history(ctx->arena, &ctx->source, records->latest, &history, &ctx->err))
        return false;
    records->heads = history.items;
    records->count = history.count;
    if (ctx->options.json)
        report_runs_json(stdout, ctx->arena, records);
    else if (!ctx->options.quiet || run_is_open(records->latest) || activity_roll_text(ctx->arena, records->activity))
        report_runs(screen(stdout), ctx->arena, records);
    return true;
}

int cmd_runs(struct context *ctx)
{
    struct records records = {0};
    bool loaded = context_open(ctx) && (records.latest = run_load(ctx->arena, &ctx->source, &ctx->err)) &&
                  (records.activity = activity_load_beside(ctx->arena, &ctx->source, records.latest, &ctx->err)) &&
                  roll_load_history(ctx->arena, &ctx->source, &records.rolls, &ctx->err);
    return loaded && (ctx->arguments.count > 0 ? show_one : show_all)(ctx, &records) ? ERR_NONE : context_failure(ctx);
}
