#include "cli/commands/commands.h"

#include "base/clock.h"
#include "format/files/snapshot_file.h"
#include "ops/restore.h"
#include "report/runs/restore.h"
#include "store/run_load.h"

static bool load_saved(struct context *ctx, struct restore_order *order)
{
    order->saved = read_snapshot(ctx->arena, ctx->arguments.items[0], &ctx->err);
    if (!order->saved || !context_check_cluster_id(ctx, order->saved->cluster_id, order->saved->file))
        return false;
    struct source source = {.snapshot = order->saved, .tolerant = true};
    if (!(order->saved_cluster = cluster_load(ctx->arena, &source, (struct load){.parts = LOAD_STATES}, &ctx->err)))
        return false;
    struct error cause;
    if (!(order->saved_run = run_load(ctx->arena, &source, &cause)))
        context_warn(ctx, "a run's throttles and retention may come back with the configs: %s", cause.message);
    return true;
}

static bool carry_out(struct context *ctx, struct restore_order *order, struct restoration *restoration,
                      bool creates_chroot)
{
    if (restoration->txns.count == 0) {
        if (restoration->not_restored.count == 0)
            context_say(ctx, "nothing to restore");
        return true;
    }
    if (!context_confirm(ctx, "Brokers can be running without being registered. Is every broker process stopped?"))
        return false;
    bool begun;
    if (creates_chroot && !restore_chroot(ctx->arena, ctx->source.zk, ctx->options.connection.chroot,
                                          restore_acl(ctx->arena, order->saved, "/"), &ctx->err))
        return false;
    if (!restore_write(ctx->arena, ctx->source.zk, order, restoration, &begun, &ctx->err)) {
        if (begun)
            context_warn(
                ctx,
                "the restore is unfinished; run this command again, because no broker can start until it has finished");
        return false;
    }
    context_say(ctx, "restored; start the brokers, run `%s`, and take a new snapshot", context_suggest(ctx, "check"));
    return true;
}

int cmd_restore(struct context *ctx)
{
    const struct options *options = &ctx->options;
    struct restore_order order = {.stale_brokers = options->stale_brokers,
                                  .missing_only = options->missing_only,
                                  .overwrite = options->overwrite,
                                  .guards = &options->guards};
    if (!load_saved(ctx, &order) || !context_open_bare(ctx))
        return context_failure(ctx);
    struct restoration *restoration = restore_prepare(ctx->arena, ctx->source.zk, &order, &ctx->err);
    if (!restoration)
        return context_failure(ctx);

    struct restore_report report = {.saved = order.saved,
                                    .restoration = restoration,
                                    .risks = restore_risks(ctx->arena, &order),
                                    .now_ms = clock_wall_ms(),
                                    .creates_chroot = !snapshot_find(order.present, "/"),
                                    .dry_run = options->dry_run};
    bool asks = !options->yes && !options->dry_run;
    if (asks || !(options->json || options->quiet))
        report_restore_text(ctx->arena, options->json ? stderr : stdout, &report);
    fflush(stdout);
    task_warn_of_each(&ctx->task, report.risks.warnings);
    task_warn_grouped(&ctx->task, &restoration->warnings);
    task_warn_grouped(&ctx->task, &restoration->not_restored);

    bool allowed = restore_is_allowed(ctx->arena, &order, restoration, &ctx->err);
    if (allowed && !options->dry_run && !carry_out(ctx, &order, restoration, report.creates_chroot))
        return context_failure(ctx);
    if (options->json)
        report_restore_json(ctx->arena, stdout, &report, allowed && !options->dry_run);
    if (allowed && restoration->not_restored.count > 0)
        error_fill(&ctx->err, ERR_REFUSED, "not everything %s restored: %s", options->dry_run ? "would be" : "was",
                   names_text(ctx->arena, &restoration->not_restored, 1));
    return context_failure(ctx);
}
