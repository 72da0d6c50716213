#include "cli/commands/commands.h"

#include "ops/verify.h"
#include "report/runs/progress.h"
#include "report/screen.h"

int cmd_verify(struct context *ctx)
{
    const struct options *options = &ctx->options;
    const struct plan *plan = context_read_plan(ctx, ctx->arguments.items[0]);
    /* A script is not kept waiting for the rates. */
    enum verify_depth depth = options->quiet ? VERIFY_BYTES_IF_UNFINISHED : options->json ? VERIFY_BYTES : VERIFY_RATES;
    struct verification result;
    if (!plan || !context_plan_is_sound(ctx, plan) || !context_open(ctx) ||
        !verify_plan(&ctx->task, plan, depth, &result))
        return context_failure(ctx);

    enum error_kind verdict = progress_verdict(&result.progress);
    if (options->quiet && verdict == ERR_NONE)
        return ERR_NONE;
    if (options->json) {
        report_progress_json(stdout, ctx->arena, &result.progress, result.cluster, result.bytes);
    } else {
        report_progress(screen(stdout), ctx->arena, &result.progress, result.cluster);
        report_copied(screen(stdout), ctx->arena, result.bytes, result.rate, result.left_ms);
    }
    if (result.trouble)
        context_say(ctx, "%s", result.trouble);
    if (result.progress.counts[MOVE_PENDING] > 0 && !result.run->lock.token)
        context_say(ctx, "no process is working on run %s; `%s` continues it", result.run->head.id,
                    context_suggest(ctx, "resume"));
    return (int)verdict;
}
