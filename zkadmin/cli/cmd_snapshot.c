#include "cli/commands.h"

#include "format/json_write.h"
#include "model/paths.h"
#include "report/words.h"
#include "store/capture.h"

#include <string.h>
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

static bool lacks_what_was_asked(const struct options *options, const struct names *denied)
{
    VEC_EACH (path, denied)
        if (options->all || !path_is_private(*path))
            return true;
    return false;
}

static size_t count_at_depth(const struct snapshot *snapshot, const char *root, size_t depth)
{
    size_t count = 0;
    VEC_EACH (node, &snapshot->znodes) {
        if (!path_within(node->path, root))
            continue;
        size_t slashes = 0;
        for (const char *c = node->path + strlen(root); *c; c++)
            slashes += *c == '/';
        count += slashes == depth;
    }
    return count;
}

static void print_json(const struct snapshot *snapshot, const char *path, const struct names *denied)
{
    struct json_writer out = json_to_stream(stdout, JSON_ROW_LINES);
    json_begin_object(&out, NULL);
    json_put_string(&out, "file", path);
    json_put_string(&out, "cluster_id", snapshot->cluster_id);
    json_put_int(&out, "taken_ms", snapshot->taken_ms);
    json_put_int(&out, "znodes", (int64_t)(snapshot->znodes.count - denied->count));
    json_put_int(&out, "topics", (int64_t)count_at_depth(snapshot, PATH_TOPICS, 1));
    json_put_bool(&out, "unsettled", snapshot->unsettled);
    json_put_names(&out, "moving", &snapshot->moving);
    json_put_names(&out, "left_out", &snapshot->left_out);
    json_put_names(&out, "unreadable", denied);
    json_end_object(&out);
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
    size_t topics = count_at_depth(snapshot, PATH_TOPICS, 1);
    if (ctx->options.json && !goes_to_stdout(&ctx->options))
        print_json(snapshot, path, denied);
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

int cmd_snapshot(struct context *ctx)
{
    const struct options *options = &ctx->options;
    if (!check_destination(ctx) || !context_open(ctx))
        return context_failure(ctx);
    enum capture_scope scope = options->all ? CAPTURE_CREDENTIALS : CAPTURE_USUAL;
    const struct snapshot *snapshot = snapshot_capture(ctx->arena, ctx->source.zk, scope, &ctx->err);
    if (!snapshot)
        return context_failure(ctx);

    struct names denied = snapshot_denied(ctx->arena, snapshot);
    bool incomplete = lacks_what_was_asked(options, &denied);
    const char *path = options->output ? options->output : "-";
    if (options->dir && !options->output)
        path = snapshot_save_in(ctx->arena, snapshot, options->dir, NULL, incomplete ? 0 : (size_t)options->keep,
                                &ctx->err);
    else if (!snapshot_save(ctx->arena, snapshot, path, &ctx->err))
        path = NULL;
    if (!path)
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
    return 0;
}
