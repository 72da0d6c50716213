#include "cli/commands/commands.h"

#include "base/file.h"
#include "base/units.h"
#include "format/files/sizes_file.h"
#include "logs/rate_origin.h"
#include "ops/task/brokers.h"
#include "ops/task/sizes.h"
#include "report/cluster/sizes.h"

static bool insist_on_brokers(struct context *ctx)
{
    if (task_may_ask_brokers(&ctx->task))
        return true;
    error_set(&ctx->err, ERR_INPUT, "only the brokers know the sizes");
    return error_hint(&ctx->err, "leave out --ask-brokers no");
}

static void explain_silence(struct context *ctx, const struct cluster_view *view)
{
    if (!view_is_complete(ctx->arena, view, VIEW_LOG_DIRS, &ctx->err))
        return;
    error_fill(&ctx->err, ERR_UNREACHABLE, "no broker is registered in ZooKeeper");
    error_fill_hint(&ctx->err, "start the brokers, first those that have their data");
}

static void warn_of_missing_rates(struct context *ctx, const struct sizes *sizes)
{
    if (ctx->options.history_ms == 0 && ctx->options.over_ms == 0)
        return;
    struct plan unled = {0}, unmeasured = {0};
    VEC_EACH (size, sizes) {
        bool led = view_partition(sizes->view, size->topic, size->partition)->leader != NO_BROKER;
        if (!size_knows_bytes_in(sizes, size))
            plan_add(ctx->arena, led ? &unmeasured : &unled, size->topic, size->partition);
    }
    if (unled.count > 0)
        context_warn(ctx, "no leader told the produce rate of %s", plan_text(ctx->arena, &unled));
    if (unmeasured.count > 0)
        context_warn(ctx,
                     "the produce rate of %s is not known: a leader kept changing, or tiered storage hid the "
                     "growth; try again with a longer --over",
                     plan_text(ctx->arena, &unmeasured));
}

static void report(struct context *ctx, const struct cluster *cluster, const struct sizes *sizes, const char *path)
{
    struct saved_sizes saved = {.path = path, .partitions = sizes->count};
    VEC_EACH (broker, &sizes->view->brokers) {
        saved.brokers += broker->log_dirs_answer.status == ANSWER_OK;
        VEC_EACH (dir, &broker->dirs) {
            saved.bytes += dir->replica_bytes;
            if (dir->failed)
                context_warn(ctx, "the log directory %s of broker %d has failed", dir->path, broker->id);
        }
    }
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (!topic->deleting && !sizes_entry(sizes, topic->name, partition->id))
            plan_add(ctx->arena, &saved.unsized, topic->name, partition->id);
    if (saved.unsized.count > 0)
        context_warn(ctx, "no broker told the size of %s", plan_text(ctx->arena, &saved.unsized));
    warn_of_missing_rates(ctx, sizes);
    struct error cause = {0};
    if (!view_is_complete(ctx->arena, sizes->view, VIEW_LOG_DIRS, &cause))
        context_warn(ctx, "the file lacks some brokers: %s", cause.message);
    struct names origin = rate_origin_lines(ctx->arena, sizes);
    VEC_EACH (line, &origin)
        context_say(ctx, "%s", *line);
    bool to_stdout = text_equal(path, "-");
    context_say(ctx, "saved the sizes of %zu partition%s, %s on %zu broker%s, to %s", saved.partitions,
                text_plural(saved.partitions), bytes_text(ctx->arena, saved.bytes), saved.brokers,
                text_plural(saved.brokers), to_stdout ? "standard output" : path);
    if (ctx->options.json && !to_stdout)
        report_saved_sizes_json(stdout, &saved);
}

int cmd_sizes(struct context *ctx)
{
    const struct sizes *sizes;
    if (!insist_on_brokers(ctx) || !task_read_sizes(&ctx->task, &sizes) || !context_open(ctx))
        return context_failure(ctx);
    struct cluster *cluster = context_load(ctx, (struct load){0});
    if (!cluster || !task_sizes(&ctx->task, cluster, SIZES_AND_RATES, &sizes, &cluster->view))
        return context_failure(ctx);
    if (!sizes) {
        explain_silence(ctx, cluster->view);
        return context_failure(ctx);
    }

    const char *path = ctx->options.output ? ctx->options.output : "-";
    struct new_file file;
    if (!new_file_open(ctx->arena, &file, path, 0644, &ctx->err))
        return context_failure(ctx);
    sizes_write(file.stream, sizes);
    if (!new_file_commit(&file, &ctx->err))
        return context_failure(ctx);
    report(ctx, cluster, sizes, path);
    return ERR_NONE;
}
