#include "cli/commands/commands.h"

#include "ops/cancel.h"

int cmd_cancel(struct context *ctx)
{
    const struct earlier *originals = NULL;
    if ((ctx->options.original && !(originals = context_read_earlier(ctx, ctx->options.original))) ||
        !context_open(ctx))
        return context_failure(ctx);
    struct run_outcome outcome = {0};
    return print_run_outcome(ctx, &outcome, cancel_moves(&ctx->task, originals, &outcome));
}
