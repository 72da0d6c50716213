#include "cli/commands/commands.h"

#include "base/clock.h"
#include "base/units.h"
#include "ops/rollback.h"

int cmd_rollback(struct context *ctx)
{
    struct rollback_order order = {
        .run_name = ctx->options.run, .no_configs = ctx->options.no_configs, .only = ctx->options.only};
    if ((ctx->arguments.count > 0) == (ctx->options.run != NULL)) {
        error_fill(&ctx->err, ERR_INPUT, "rollback takes either a FILE or --run ID");
        error_fill_hint(
            &ctx->err,
            "the file is a snapshot, or the assignment that Kafka's tool printed; `zkadmin runs` lists the ids");
        return context_failure(ctx);
    }
    if (!ctx->options.run && !(order.earlier = context_read_earlier(ctx, ctx->arguments.items[0])))
        return context_failure(ctx);
    if (order.earlier && order.earlier->snapshot) {
        int64_t taken_ms = order.earlier->snapshot->taken_ms;
        context_say(ctx, "the snapshot was taken at %s, %s ago", clock_text(ctx->arena, taken_ms),
                    duration_text(ctx->arena, clock_wall_ms() - taken_ms));
    }
    if (!context_open(ctx))
        return context_failure(ctx);
    struct run_outcome outcome = {0};
    return print_run_outcome(ctx, &outcome, roll_back(&ctx->task, &order, &outcome));
}
