#include "cli/commands.h"
#include "report/progress.h"

int cmd_verify(struct context *ctx)
{
    const struct plan *plan = context_read_plan(ctx, ctx->arguments.items[0]);
    if (!plan || !context_plan_is_sound(ctx, plan) || !context_open(ctx))
        return context_failure(ctx);
    const struct run *run;
    const struct cluster *cluster =
        context_load(ctx, (struct load){.parts = LOAD_STATES, .partitions = plan, .run = &run});
    if (!cluster)
        return context_failure(ctx);

    struct progress progress = progress_of(ctx->arena, plan, run, cluster);
    enum error_kind verdict = progress_verdict(&progress);
    if (ctx->options.quiet && verdict == ERR_NONE)
        return ERR_NONE;
    if (ctx->options.json)
        report_progress_json(stdout, ctx->arena, &progress, cluster);
    else
        report_progress(stdout, ctx->arena, &progress, cluster);
    if (progress.counts[MOVE_PENDING] > 0 && !run->lock.token)
        context_say(ctx, "no process is working on run %s; `%s` continues it", run->head.id,
                    context_suggest(ctx, "resume"));
    return (int)verdict;
}
