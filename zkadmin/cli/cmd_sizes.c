#include "cli/commands.h"
#include "cli/context_brokers.h"

int cmd_sizes(struct context *ctx)
{
    error_set(&ctx->err, ERR_INPUT, "sizes is not built yet");
    return context_failure(ctx);
}
