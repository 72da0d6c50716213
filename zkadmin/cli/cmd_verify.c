#include "cli/commands.h"
#include "cli/planning.h"
#include "report/progress.h"
#include "store/load.h"
#include "store/run_load.h"

int cmd_verify(struct context *ctx)
{
    const struct plan *plan = context_read_plan(ctx, ctx->arguments.items[0]);
    if (!plan || !planning_file_is_sound(ctx, plan) || !context_open(ctx))
        return context_failure(ctx);
    /* The run comes first: should it end meanwhile, the cluster shows its result, and nothing looks failed. */
    const struct run *run = run_load_whole(ctx->arena, &ctx->source, &ctx->err);
    const struct cluster *cluster = run ? cluster_load_for_plan(ctx->arena, &ctx->source, plan, &ctx->err) : NULL;
    if (!cluster)
        return context_failure(ctx);

    struct progress progress = progress_of(ctx->arena, plan, run, cluster);
    enum error_kind verdict = progress_verdict(&progress);
    if (ctx->options.quiet && verdict == ERR_NONE)
        return ERR_NONE;
    if (ctx->options.json) {
        struct json_writer out = json_to_stream(stdout, JSON_ROW_LINES);
        json_begin_object(&out, NULL);
        report_progress_json(&out, ctx->arena, &progress, cluster);
        json_end_object(&out);
    } else {
        report_progress(stdout, ctx->arena, &progress, cluster);
    }
    if (progress.counts[MOVE_PENDING] > 0 && !run->lock.token)
        context_say(ctx, "nobody is at work on run %s; `%s` continues it", run->head.id,
                    context_suggest(ctx, "resume"));
    return (int)verdict;
}
