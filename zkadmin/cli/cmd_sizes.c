#include "base/file.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/context_brokers.h"
#include "format/sizes_file.h"
#include "report/sizes.h"

enum { MOST_NAMED = 5 };

/* An ask-brokers in --config is meant for the commands that can do without them. */
static bool insist_on_brokers(struct context *ctx)
{
    if (option_given(&ctx->options, OPT_ASK_BROKERS) && ctx->options.ask_brokers == ASK_NO) {
        error_set(&ctx->err, ERR_INPUT, "only the brokers know the sizes");
        return error_hint(&ctx->err, "leave out --ask-brokers no");
    }
    if (!option_given(&ctx->options, OPT_ASK_BROKERS))
        ctx->options.ask_brokers = ASK_YES;
    return true;
}

static bool explain_silence(struct context *ctx, const struct cluster_view *view)
{
    if (view->brokers.count > 0)
        return view_is_complete(ctx->arena, view, VIEW_LOG_DIRS, &ctx->err);
    error_set(&ctx->err, ERR_UNREACHABLE, "no broker is registered in ZooKeeper");
    return error_hint(&ctx->err, "start the brokers");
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
    struct names names = {0};
    VEC_EACH (move, &saved.unsized)
        VEC_PUSH(ctx->arena, &names, move_name(ctx->arena, move));
    if (names.count > 0)
        context_warn(ctx, "no broker told the size of %s", names_text(ctx->arena, &names, MOST_NAMED));
    bool to_stdout = text_equal(path, "-");
    context_say(ctx, "saved the sizes of %zu partition%s, %s on %zu broker%s, to %s", saved.partitions,
                text_plural(saved.partitions), bytes_text(ctx->arena, saved.bytes), saved.brokers,
                text_plural(saved.brokers), to_stdout ? "standard output" : path);
    if (ctx->options.json && !to_stdout)
        report_saved_sizes_json(stdout, &saved);
}

int cmd_sizes(struct context *ctx)
{
    if (!insist_on_brokers(ctx) || !context_open(ctx))
        return context_failure(ctx);
    struct cluster *cluster = context_load(ctx, (struct load){0});
    const struct sizes *sizes;
    if (!cluster || !context_sizes(ctx, cluster, SIZES_AND_RATES, &sizes) ||
        (!sizes && !explain_silence(ctx, cluster->view)))
        return context_failure(ctx);
    const struct sizes of_empty_brokers = {.view = cluster->view};
    sizes = sizes ? sizes : &of_empty_brokers;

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
