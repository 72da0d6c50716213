#include "cli/cancel_roll.h"

#include "ops/roll_lock.h"
#include "store/roll_store.h"
#include "store/run_load.h"

bool cancel_roll(struct running *running, bool *found)
{
    struct context *ctx = running->ctx;
    struct roll roll;
    struct error unusable; /* a record that we cannot read must not hold up the rest of a cancel */
    const struct run *run =
        roll_load(ctx->arena, &ctx->source, &roll, &unusable) ? run_load(ctx->arena, &ctx->source, &unusable) : NULL;
    *found = run && roll_may_be_running(&roll, run, &running->job.me);
    if (!*found)
        return true;
    const char *name = arena_printf(ctx->arena, "the roll of broker%s %s by %s@%s", text_plural(roll.brokers.count),
                                    brokers_text(ctx->arena, roll.brokers), roll.holder.user, roll.holder.host);
    if (ctx->options.dry_run) {
        context_say(ctx, "dry run: this would stop %s", name);
        return true;
    }
    if (!context_confirm(ctx, "Stop %s?", text_printable(ctx->arena, name)) ||
        !roll_cancel(ctx->arena, &running->job, &roll, &ctx->err))
        return false;
    context_say(ctx, "stopped %s; running `zkadmin roll` again goes on with it", name);
    if (roll.exists && roll.current.broker != NO_BROKER)
        context_warn(ctx,
                     "a command for broker %d that is still running is left to end; see that the broker comes back",
                     roll.current.broker);
    return true;
}
