#include "cli/commands/commands.h"

#include "base/file.h"
#include "cli/options/agreement.h"
#include "format/files/plan_file.h"
#include "ops/plan/plan.h"
#include "report/plans/plan_cost.h"
#include "report/plans/summary.h"
#include "report/runs/results.h"
#include "report/screen.h"

static bool write_plan(struct context *ctx, const struct plan *plan, const char *path)
{
    struct new_file file;
    if (!new_file_open(ctx->arena, &file, path, 0644, &ctx->err))
        return false;
    plan_write(file.stream, plan, PLAN_IN_LINES);
    return new_file_commit(&file, &ctx->err);
}

int cmd_plan(struct context *ctx)
{
    const char *path = ctx->options.output ? ctx->options.output : "-";
    struct goal goal;
    const struct planning *planning =
        context_open(ctx) && goal_of_options(ctx, &goal) ? make_plan(&ctx->task, &goal, PLAN_FOR_LATER) : NULL;
    if (!planning || !write_plan(ctx, &planning->planned->plan, path))
        return context_failure(ctx);

    /* On standard output the plan is the one JSON document, and must stay one that can be carried out. */
    if (ctx->options.json && !text_equal(path, "-")) {
        report_planning_json(stdout, ctx->arena, planning);
    } else if (ctx->options.quiet) {
        report_unsized(screen(stderr), ctx->arena, &planning->plan_cost);
    } else {
        report_plan_summary(screen(stderr), ctx->arena, planning, false);
    }
    const char *shortfall = planning_shortfall(ctx->arena, planning);
    if (shortfall) {
        error_fill(&ctx->err, ERR_REFUSED, "the goal will not be reached: %s", shortfall);
        error_fill_hint(&ctx->err, "the plan was written and does the rest; the warnings above say what to fix");
    }
    return context_failure(ctx);
}
