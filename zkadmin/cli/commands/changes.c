#include "cli/commands/commands.h"

#include "cli/zookeeper_files.h"
#include "ops/task/topics.h"
#include "report/cluster/changes.h"
#include "report/screen.h"
#include "store/changes.h"

static bool concerns_any(const struct change *change, const struct names *topics)
{
    VEC_EACH (topic, &change->topics)
        if (names_contain(topics, *topic))
            return true;
    return false;
}

/* With only --exclude, what concerns no topic stays. */
static bool keep_chosen(struct context *ctx, struct changes *changes)
{
    const struct names *chosen;
    if (!task_choose_topics_among(&ctx->task, &changes->topics, &chosen))
        return false;
    const struct options *options = &ctx->options;
    bool names_topics = options->topics.count > 0 || options->topics_regex || options->topics_file;
    if (chosen)
        VEC_KEEP_IF(change, &changes->list,
                    concerns_any(change, chosen) || (!names_topics && change->topics.count == 0));
    return true;
}

int cmd_changes(struct context *ctx)
{
    const struct options *options = &ctx->options;
    if (options->data_dirs.count == 0) {
        error_set(&ctx->err, ERR_INPUT, "changes needs --data-dir: only ZooKeeper's own files record the past");
        error_hint(&ctx->err, "give the dataDir of zoo.cfg, and its dataLogDir if it has one, each with --data-dir");
        return context_failure(ctx);
    }
    struct data_dir *dir = data_dir_open(ctx->arena, &options->data_dirs, &ctx->err);
    if (!dir)
        return context_failure(ctx);
    struct changes changes;
    struct error gap = {0};
    bool whole = changes_read(dir, options->chroot, &changes, &gap);
    warn_of_data_dir(ctx, dir);
    if (!whole && changes.chroots.count == 0) {
        ctx->err = gap;
        return context_failure(ctx);
    }
    const char *chroot = choose_chroot(ctx, &changes.chroots);
    if (!chroot || !context_check_cluster_id(ctx, changes.cluster_id, options->data_dirs.items[0]) ||
        !keep_chosen(ctx, &changes)) {
        if (!whole)
            context_warn(ctx, "%s", gap.message);
        return context_failure(ctx);
    }
    struct changes_report report = {.changes = &changes,
                                    .chroot = chroot_text(chroot),
                                    .snapshot_command = suggest_on_data_dir(ctx, "snapshot"),
                                    .warnings = &dir->warnings,
                                    .gap = whole ? NULL : &gap};
    if (options->json)
        report_changes_json(stdout, ctx->arena, &report);
    else
        report_changes(screen(stdout), ctx->arena, &report);
    if (whole)
        return 0;
    ctx->err = gap;
    return context_failure(ctx);
}
