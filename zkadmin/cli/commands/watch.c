#include "cli/commands/commands.h"

#include "ops/watch.h"
#include "report/runs/progress.h"
#include "report/screen.h"

int cmd_watch(struct context *ctx)
{
    const struct plan *plan = NULL;
    if (ctx->arguments.count > 0 &&
        (!(plan = context_read_plan(ctx, ctx->arguments.items[0])) || !context_plan_is_sound(ctx, plan)))
        return context_failure(ctx);
    struct followed followed;
    if (!context_open(ctx) || !watch_moves(&ctx->task, plan, &followed))
        return context_failure(ctx);

    enum error_kind verdict = followed.unfinished ? ERR_BUSY : progress_verdict(&followed.progress);
    if (ctx->options.json) {
        report_progress_json(stdout, ctx->arena, &followed.progress, followed.cluster, followed.bytes);
    } else if (followed.progress.plan->count > 0 && !(ctx->options.quiet && verdict == ERR_NONE)) {
        report_progress(screen(stdout), ctx->arena, &followed.progress, followed.cluster);
        report_copied(screen(stdout), ctx->arena, followed.bytes, 0, -1);
    } else if (!ctx->options.quiet && verdict == ERR_NONE) {
        if (followed.saw_roll)
            puts("the roll is complete");
        puts(followed.untold.count > 0 ? "nothing is moving between brokers" : "nothing is moving");
    }
    if (followed.untold.count > 0 && verdict == ERR_NONE)
        context_say(ctx, "a move between the disks of broker%s %s would not show: only a broker can tell of that",
                    text_plural(followed.untold.count), brokers_text(ctx->arena, followed.untold));
    if (followed.unfinished)
        error_fill(&ctx->err, ERR_BUSY, "%s", followed.unfinished);
    return (int)verdict;
}
