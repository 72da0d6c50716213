#include "cli/left_throttles.h"

#include "ops/throttle.h"
#include "report/fields.h"

int end_left_throttles(struct running *running)
{
    struct context *ctx = running->ctx;
    struct throttle_change change;
    if (!throttle_prepare_put_back(ctx->arena, ctx->source.zk, &change, &ctx->err))
        return context_failure(ctx);
    if (ctx->options.dry_run)
        return running_show_dry_run(running, &change.writes);
    if (change.writes.count > 0 && !(context_confirm(ctx, "Take the throttles of the last run off %s?",
                                                     counted(ctx->arena, (int64_t)change.configs, "config")) &&
                                     throttle_put_back(ctx->arena, ctx->source.zk, &change, &ctx->err)))
        return context_failure(ctx);
    if (change.obstacles.count > 0) {
        error_fill(&ctx->err, ERR_REFUSED, "a throttle may still be set, because %s",
                   names_text(ctx->arena, &change.obstacles, 3));
        error_fill_hint(&ctx->err, "fix the znode, then run this command again");
    } else if (change.left_copies.count > 0) {
        error_fill(&ctx->err, ERR_BUSY, "no run is open, and the throttle stays on what is still being copied: %s",
                   plan_text(ctx->arena, &change.left_copies));
        error_fill_hint(&ctx->err, "run this command again when `%s` has ended", context_suggest(ctx, "watch"));
    } else {
        return running_nothing_to_do(running, "no run is open, and the throttles of the last one are off");
    }
    return context_failure(ctx);
}
