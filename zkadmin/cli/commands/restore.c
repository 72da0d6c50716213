#include "cli/commands/commands.h"

#include "format/files/inventory_file.h"
#include "format/files/snapshot_file.h"
#include "ops/end_hold.h"
#include "ops/restore.h"
#include "report/runs/restore.h"
#include "report/screen.h"

static bool check_sources(struct context *ctx)
{
    const struct options *options = &ctx->options;
    if (options->goal.drain_dirs.count > 0) {
        error_set(&ctx->err, ERR_INPUT, "restore --drain takes whole brokers, not log directories");
        return error_hint(&ctx->err, "name the brokers that are gone for good, as in --drain 4");
    }
    if (ctx->arguments.count > 0 || (options->inventories.count > 0 && options->goal.brokers.count > 0))
        return true;
    if (options->inventories.count > 0) {
        error_set(&ctx->err, ERR_INPUT, "with no snapshot, restore needs --brokers");
        return error_hint(&ctx->err, "disks do not name their peers: list every broker of the cluster, as in "
                                     "--brokers 1-5");
    }
    error_set(&ctx->err, ERR_INPUT, "restore needs a snapshot, --inventory, or best both");
    return error_hint(&ctx->err, "stop the brokers, and run `zkadmin inventory /path/to/server.properties -o FILE` on "
                                 "each one's host");
}

static bool read_sources(struct context *ctx, struct restore_order *order)
{
    if (ctx->arguments.count > 0 && !(order->saved = read_snapshot(ctx->arena, ctx->arguments.items[0], &ctx->err)))
        return false;
    struct names passed_over = {0};
    VEC_EACH (path, &ctx->options.inventories)
        if (!read_inventories(ctx->arena, *path, &order->inventories, &passed_over, &ctx->err))
            return false;
    if (passed_over.count > 0)
        context_say(ctx, "passed over, as no inventory: %s", names_text(ctx->arena, &passed_over, 5));
    VEC_EACH (inventory, &order->inventories)
        if (inventory->cluster_id && !context_check_cluster_id(ctx, inventory->cluster_id, inventory->file))
            return false;
    return !order->saved || context_check_cluster_id(ctx, order->saved->cluster_id, order->saved->file);
}

static int restore(struct context *ctx)
{
    const struct options *options = &ctx->options;
    struct restore_order order = {.brokers = options->goal.brokers,
                                  .drained = options->goal.drain,
                                  .stale_brokers = options->stale_brokers,
                                  .only = options->only,
                                  .missing_only = options->missing_only,
                                  .overwrite = options->overwrite,
                                  .chroot = options->connection.chroot};
    if (!check_sources(ctx) || !read_sources(ctx, &order) || !context_open_bare(ctx))
        return context_failure(ctx);
    struct restore_report report;
    enum error_kind outcome = restore_cluster(&ctx->task, &order, &report);
    if (report.restoration)
        report_needed_inventories(ctx->arena, screen(stderr), &report);
    if (report.restoration && options->json)
        report_restore_json(ctx->arena, stdout, &report);
    return (int)outcome;
}

int cmd_restore(struct context *ctx)
{
    if (!ctx->options.end_hold)
        return restore(ctx);
    struct holds ended;
    if (ctx->arguments.count > 0) {
        error_fill(&ctx->err, ERR_INPUT, "--end-hold takes no snapshot");
        error_fill_hint(&ctx->err, "choose topics with --topics");
    } else if (context_open(ctx) && end_hold(&ctx->task, &ended) && ctx->options.json) {
        report_hold_ending_json(stdout, &ended, ctx->options.dry_run);
    }
    return context_failure(ctx);
}
