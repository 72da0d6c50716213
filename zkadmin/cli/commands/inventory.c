#include "cli/commands/commands.h"

#include "base/file.h"
#include "base/units.h"
#include "format/files/inventory_file.h"
#include "inventory/inventory.h"

enum { MOST_NAMED = 10 };

static void say_what_was_read(const struct context *ctx, const struct inventory *inventory, struct reading_cost cost)
{
    struct arena *arena = ctx->arena;
    int64_t bytes = 0;
    VEC_EACH (dir, &inventory->dirs)
        VEC_EACH (log, &dir->logs)
            bytes += log->bytes;
    size_t count = inventory_count_logs(inventory);
    context_say(ctx, "broker %d has %zu replica%s with %s; %s were read", inventory->broker, count, text_plural(count),
                bytes_text(arena, bytes), bytes_text(arena, cost.bytes_read));
    if (cost.unindexed > 0)
        context_say(ctx, "every header was read in %zu segment%s without a usable index", cost.unindexed,
                    text_plural(cost.unindexed));
    if (!inventory->from_properties)
        context_say(ctx, "given server.properties, it would also prove that no disk is missing, and tell the default "
                         "retention");
}

static struct names what_is_unreadable(struct arena *arena, const struct inventory *inventory)
{
    struct names causes = {0};
    VEC_EACH (dir, &inventory->dirs) {
        if (dir->unreadable)
            VEC_PUSH(arena, &causes, arena_printf(arena, "%s: %s", dir->path, dir->unreadable));
        VEC_EACH (log, &dir->logs)
            if (log->unreadable)
                VEC_PUSH(arena, &causes, log->unreadable);
    }
    return causes;
}

int cmd_inventory(struct context *ctx)
{
    struct reading_cost cost;
    struct new_file file;
    const struct inventory *inventory = inventory_take(ctx->arena, &ctx->arguments, &cost, &ctx->err);
    if (!inventory ||
        (inventory->cluster_id && !context_check_cluster_id(ctx, inventory->cluster_id, ctx->arguments.items[0])) ||
        !new_file_open(ctx->arena, &file, ctx->options.output ? ctx->options.output : "-", 0644, &ctx->err))
        return context_failure(ctx);
    write_inventory(file.stream, inventory);
    if (!new_file_commit(&file, &ctx->err))
        return context_failure(ctx);

    say_what_was_read(ctx, inventory, cost);
    task_warn_of_each(&ctx->task, inventory->warnings);
    if (inventory->running)
        context_warn(ctx,
                     "broker %d is running, so its logs still grow; `restore` needs an inventory from after it "
                     "has stopped",
                     inventory->broker);
    struct names unreadable = what_is_unreadable(ctx->arena, inventory);
    if (unreadable.count > 0) {
        error_fill(&ctx->err, ERR_REFUSED, "the inventory is written, but is incomplete: %s",
                   names_text(ctx->arena, &unreadable, MOST_NAMED));
        error_fill_hint(&ctx->err, "mount every disk, and run this as the broker's user or as root; if a disk is lost "
                                   "for good, take it out of log.dirs and run this again");
    }
    return context_failure(ctx);
}
