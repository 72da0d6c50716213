#include "cli/commands.h"

#include "base/clock.h"
#include "cli/sentences.h"
#include "format/snapshot_file.h"
#include "model/paths.h"
#include "report/restore_report.h"
#include "store/capture.h"
#include "store/commit.h"
#include "store/load.h"
#include "store/run_load.h"

enum { MOST_ATTEMPTS = 5, MOST_NAMED = 5 };

static bool load_saved(struct context *ctx, struct restore_order *order)
{
    order->saved = read_snapshot(ctx->arena, ctx->arguments.items[0], &ctx->err);
    if (!order->saved || !context_check_cluster_id(ctx, order->saved->cluster_id, order->saved->file))
        return false;
    struct source source = {.snapshot = order->saved, .tolerant = true};
    struct cluster *cluster = cluster_load(ctx->arena, &source, NULL, &ctx->err);
    if (!cluster || !cluster_load_states(ctx->arena, &source, cluster, NULL, &ctx->err))
        return false;
    order->saved_cluster = cluster;
    struct error cause;
    if (!(order->saved_run = run_load(ctx->arena, &source, &cause)))
        context_warn(ctx, "a run's throttles and retention may come back with the configs: %s", cause.message);
    return true;
}

static struct restoration *read_and_plan(struct context *ctx, struct restore_order *order)
{
    order->present = snapshot_capture(ctx->arena, ctx->source.zk, CAPTURE_EXHAUSTIVE, &ctx->err);
    if (!order->present)
        return NULL;
    struct source source = {.snapshot = order->present, .tolerant = true};
    struct names topics = {0};
    VEC_EACH (topic, &order->saved_cluster->topics)
        VEC_PUSH(ctx->arena, &topics, topic->name);
    struct cluster *cluster = cluster_load(ctx->arena, &source, NULL, &ctx->err);
    if (!cluster || !cluster_load_configs(ctx->arena, &source, cluster, &topics, &ctx->err))
        return NULL;
    order->present_cluster = cluster;
    return restore_plan(ctx->arena, order, &ctx->err);
}

static bool allow_conflicts(struct context *ctx, const struct snapshot *saved, const struct restoration *restoration)
{
    const struct names *conflicts = &restoration->conflicts;
    if (ctx->options.overwrite || conflicts->count == 0)
        return true;
    if (restoration->other_cluster) {
        error_set(&ctx->err, ERR_REFUSED, "%s is a snapshot of cluster %s, but this ZooKeeper has the cluster id %s",
                  saved->file, saved->cluster_id ? saved->cluster_id : "(no id)", restoration->other_cluster);
        return error_hint(&ctx->err,
                          "usually a broker was restarted on the empty ZooKeeper and made a new cluster id: then add "
                          "--overwrite. If this is another cluster, check --zookeeper and the file");
    }
    if (ctx->options.missing_only)
        return true;
    error_set(&ctx->err, ERR_REFUSED, "%zu znode%s from the snapshot: %s", conflicts->count,
              conflicts->count == 1 ? " differs" : "s differ", names_text(ctx->arena, conflicts, MOST_NAMED));
    return error_hint(&ctx->err,
                      "add --missing-only to leave what was changed since the snapshot, or --overwrite to replace it");
}

/* Brokers that ran on through the loss register again once ZooKeeper's zxid passes the one that they last saw. */
static bool check_still_unregistered(struct context *ctx)
{
    struct znode brokers;
    return source_read_one(ctx->arena, &ctx->source, PATH_BROKERS, READ_CHILDREN, &brokers, &ctx->err) &&
           restore_check_unregistered(ctx->arena, &brokers.children, &ctx->err);
}

static enum commit commit_all(struct context *ctx, struct restoration *restoration, bool *begun)
{
    VEC_EACH (txn, &restoration->txns) {
        if (!check_still_unregistered(ctx))
            return COMMIT_FAILED;
        enum commit outcome = store_commit(ctx->arena, ctx->source.zk, txn, &ctx->err);
        *begun |= outcome == COMMIT_APPLIED || outcome == COMMIT_UNKNOWN;
        if (outcome != COMMIT_APPLIED)
            return outcome;
    }
    return COMMIT_APPLIED;
}

static bool write_until_done(struct context *ctx, struct restore_order *order, struct restoration *restoration)
{
    bool begun = restoration->unfinished;
    for (int attempt = 1; restoration && allow_conflicts(ctx, order->saved, restoration); attempt++) {
        enum commit outcome = commit_all(ctx, restoration, &begun);
        if (outcome == COMMIT_APPLIED)
            return true;
        if (outcome == COMMIT_FAILED || attempt == MOST_ATTEMPTS)
            break;
        context_say(ctx, "%s; reading again", ctx->err.message);
        ctx->err = (struct error){0};
        restoration = read_and_plan(ctx, order);
    }
    if (begun)
        context_warn(
            ctx,
            "the restore is unfinished; run this command again, because no broker can start until it has finished");
    return false;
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
    if (creates_chroot && !context_create_chroot(ctx, restore_acl(ctx->arena, order->saved, "/")))
        return false;
    if (!write_until_done(ctx, order, restoration))
        return false;
    context_say(ctx, "restored; start the brokers, run `%s`, and take a new snapshot", context_suggest(ctx, "check"));
    return true;
}

int cmd_restore(struct context *ctx)
{
    const struct options *options = &ctx->options;
    struct restore_order order = {.stale_brokers = options->stale_brokers,
                                  .missing_only = options->missing_only,
                                  .overwrite = options->overwrite,
                                  .allow_data_loss = options->allow_data_loss};
    if (!load_saved(ctx, &order) || !context_open_bare(ctx))
        return context_failure(ctx);
    struct restoration *restoration = read_and_plan(ctx, &order);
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
    VEC_EACH (warning, &report.risks.warnings)
        context_warn(ctx, "%s", *warning);
    warn_grouped(ctx, &restoration->warnings);
    warn_grouped(ctx, &restoration->not_restored);

    bool allowed = allow_conflicts(ctx, order.saved, restoration);
    if (allowed && !options->dry_run && !carry_out(ctx, &order, restoration, report.creates_chroot))
        return context_failure(ctx);
    if (options->json)
        report_restore_json(ctx->arena, stdout, &report, allowed && !options->dry_run);
    if (allowed && restoration->not_restored.count > 0)
        error_fill(&ctx->err, ERR_REFUSED, "not everything %s restored: %s", options->dry_run ? "would be" : "was",
                   names_text(ctx->arena, &restoration->not_restored, 1));
    return context_failure(ctx);
}
