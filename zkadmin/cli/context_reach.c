#include "cli/context_reach.h"

bool context_note_reach(struct context *ctx)
{
    if (!ctx->asker || !ctx->asker->facts->out_of_reach)
        return true;
    if (ctx->asker->required) {
        error_set(&ctx->err, ERR_UNREACHABLE, "no broker answers");
        return error_hint(&ctx->err, "choose a listener that this machine reaches with --listener");
    }
    if (!ctx->told_of_brokers)
        context_say(ctx, "no broker is in reach, so each one that is registered counts as alive");
    ctx->told_of_brokers = true;
    return true;
}
