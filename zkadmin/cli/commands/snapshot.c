#include "cli/commands/commands.h"

#include "cli/zookeeper_files.h"
#include "model/paths.h"
#include "report/runs/results.h"
#include "store/capture.h"
#include "store/rotation.h"

#include <unistd.h>

enum { MOST_NAMED = 10 };

static bool goes_to_stdout(const struct options *options)
{
    return options->output ? text_equal(options->output, "-") : !options->dir;
}

static bool check_destination(struct context *ctx)
{
    if (ctx->options.output || ctx->options.dir || !isatty(STDOUT_FILENO))
        return true;
    error_set(&ctx->err, ERR_INPUT, "say where the snapshot shall go");
    return error_hint(&ctx->err, "give either -o FILE, or --dir DIR with an optional --keep N");
}

/* The brokers' configs can hold the retention of every topic, so a snapshot without them is not whole. */
static bool lacks_what_was_asked(const struct options *options, const struct names *denied)
{
    VEC_EACH (path, denied)
        if (options->all || !path_is_private(*path) || path_within(*path, PATH_BROKER_CONFIGS))
            return true;
    return false;
}

static void say_what_is_left_out(struct context *ctx, const struct snapshot *snapshot)
{
    struct names secrets = {0};
    VEC_EACH (path, &snapshot->left_out) {
        if (path_is_private(*path))
            VEC_PUSH(ctx->arena, &secrets, *path);
        else
            context_say(ctx, "not saved: what is below %s", *path);
    }
    if (secrets.count > 0)
        context_say(ctx, "not saved without --all: the credentials in %s",
                    names_text(ctx->arena, &secrets, MOST_NAMED));
}

static void report(struct context *ctx, const struct snapshot *snapshot, const char *path, const struct names *denied)
{
    size_t topics = snapshot_count_topics(snapshot);
    if (ctx->options.json && !goes_to_stdout(&ctx->options))
        report_snapshot_json(stdout, snapshot, path, denied);
    else if (ctx->options.dir && !ctx->options.output && !ctx->options.quiet)
        puts(text_printable(ctx->arena, path));
    context_say(ctx, "saved %zu znodes with %zu topic%s to %s", snapshot->znodes.count - denied->count, topics,
                text_plural(topics), goes_to_stdout(&ctx->options) ? "standard output" : path);
    if (snapshot->moving.count > 0)
        context_say(ctx, "taken in mid-move, so these list old and new replicas together: %s",
                    names_text(ctx->arena, &snapshot->moving, MOST_NAMED));
    say_what_is_left_out(ctx, snapshot);
    if (!snapshot->cluster_id && snapshot_find(snapshot, PATH_CLUSTER_ID))
        context_warn(ctx, PATH_CLUSTER_ID " gives no id, so this cannot be restored; is a restore unfinished?");
    if (snapshot->unsettled)
        context_warn(ctx, "moves kept starting while it was taken; take another when they have ended");
}

/* The first snapshot after a collapse fails, so that cron or a timer tells somebody. */
static bool tell_of_collapses(struct context *ctx, const struct last_goods *spared)
{
    VEC_EACH (good, spared) {
        if (!good->is_news) {
            context_warn(ctx, "%s stays until you delete it, because since then %s", good->path, good->collapse);
            continue;
        }
        error_fill(&ctx->err, ERR_REFUSED, "the snapshot is saved, but since the one before it %s", good->collapse);
        return error_hint(&ctx->err, "that one will not be pruned; restart no broker before you have looked with `%s`",
                          context_suggest(ctx, "diff %s", text_shell_word(ctx->arena, good->path)));
    }
    return true;
}

static const struct snapshot *take(struct context *ctx)
{
    enum capture_scope scope = ctx->options.all ? CAPTURE_CREDENTIALS : CAPTURE_USUAL;
    if (ctx->options.data_dirs.count > 0)
        return capture_from_data_dir(ctx, scope);
    return context_open(ctx) ? snapshot_capture(ctx->arena, ctx->source.zk, scope, &ctx->err) : NULL;
}

int cmd_snapshot(struct context *ctx)
{
    const struct options *options = &ctx->options;
    const struct snapshot *snapshot = check_destination(ctx) ? take(ctx) : NULL;
    if (!snapshot)
        return context_failure(ctx);

    struct names denied = snapshot_denied(ctx->arena, snapshot);
    bool incomplete = lacks_what_was_asked(options, &denied);
    const char *path = options->output ? options->output : "-";
    bool rotates = options->dir && !options->output;
    struct last_goods spared = {0};
    if (rotates)
        path = snapshot_save_in(ctx->arena, snapshot, options->dir, NULL, 0, &ctx->err);
    else if (!snapshot_save(ctx->arena, snapshot, path, &ctx->err))
        path = NULL;
    if (!path || (rotates && !incomplete &&
                  !rotate_snapshots(ctx->arena, snapshot, path, (size_t)options->keep, &spared, &ctx->err)))
        return context_failure(ctx);

    report(ctx, snapshot, path, &denied);
    const char *named = names_text(ctx->arena, &denied, MOST_NAMED);
    if (incomplete) {
        error_set(&ctx->err, ERR_UNREACHABLE, "the snapshot is incomplete: access denied to %s", named);
        error_hint(&ctx->err, "give credentials with --config FILE%s",
                   options->keep ? "; no older snapshot was deleted" : "");
        return context_failure(ctx);
    }
    if (denied.count > 0)
        context_warn(ctx, "access denied, so it lacks %s; give credentials with --config FILE", named);
    return tell_of_collapses(ctx, &spared) ? 0 : context_failure(ctx);
}
