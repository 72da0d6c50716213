#include "cli/commands/commands.h"

#include "cli/options/agreement.h"
#include "ops/execute.h"
#include "ops/task/sizes.h"

int cmd_execute(struct context *ctx)
{
    const struct sizes *sizes; /* read now, so that a fault in their file shows before we connect */
    const struct plan *plan = context_read_plan(ctx, ctx->arguments.items[0]);
    const struct expectation *expected = NULL;
    if (!plan || !refuse_idle_topic_options(ctx) || !task_read_sizes(&ctx->task, &sizes) ||
        (ctx->options.expect && !(expected = expectation_read(&ctx->task, ctx->options.expect, plan))) ||
        !context_open(ctx))
        return context_failure(ctx);
    struct run_outcome outcome = {0};
    return print_run_outcome(ctx, &outcome, execute_plan(&ctx->task, plan, expected, &outcome));
}

int cmd_rebalance(struct context *ctx)
{
    struct goal goal;
    if (!context_open(ctx) || !goal_of_options(ctx, &goal))
        return context_failure(ctx);
    struct run_outcome outcome = {0};
    return print_run_outcome(ctx, &outcome, rebalance(&ctx->task, &goal, &outcome));
}
