#include "cli/running.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "store/capture.h"
#include "store/run_load.h"

enum { SNAPSHOTS_KEPT = 40 };

bool running_open(struct context *ctx, struct running *running)
{
    *running = (struct running){.ctx = ctx};
    running->ticker =
        (struct ticker){stderr, arena_child(ctx->arena), stream_is_terminal(stderr), .quiet = ctx->options.quiet};
    if (!context_open(ctx))
        return false;
    running->job = (struct job){ctx->source.zk,
                                holder_for_this_process(ctx->arena),
                                INT64_MAX,
                                .observer = ticker_observer(&running->ticker),
                                .command_line = ctx->options.command_line,
                                .reason = ctx->options.reason};
    return running_meet_brokers(running);
}

void running_start_clock(struct running *running)
{
    interrupt_catch();
    if (option_is_set(&running->ctx->options, OPT_MAX_WAIT))
        running->job.deadline_ms = clock_steady_ms() + running->ctx->options.max_wait_ms;
}

FILE *running_preview_stream(const struct running *running)
{
    const struct options *options = &running->ctx->options;
    return options->quiet && options->yes ? NULL : options->json ? stderr : stdout;
}

struct run *running_load_run(struct running *running)
{
    struct context *ctx = running->ctx;
    struct run *run = run_load_whole(ctx->arena, &ctx->source, &ctx->err);
    if (run && run->head.id && run->head.state == RUN_FAILED &&
        !(run->body = run_load_body(ctx->arena, &ctx->source, &run->head, &ctx->err)))
        return NULL;
    return run;
}

bool running_refuse_idle_topic_options(struct context *ctx)
{
    const option_set topic_options =
        OPTION(TOPICS) | OPTION(TOPICS_REGEX) | OPTION(TOPICS_FILE) | OPTION(EXCLUDE) | OPTION(PARTITIONS);
    if (!(ctx->options.given & topic_options) || option_given(&ctx->options, OPT_RETENTION))
        return true;
    error_set(&ctx->err, ERR_INPUT,
              "`%s` always runs the whole plan; the topic options only choose the topics for --retention",
              ctx->command);
    return error_hint(&ctx->err, "leave them out, or make a smaller plan with `zkadmin plan --topics ...`");
}

const char *running_save_snapshot(struct running *running, const char *moment, const char *run_id, struct error *err)
{
    struct context *ctx = running->ctx;
    struct arena *scratch = arena_new();
    struct error cause = {0};
    const char *directory = context_state_dir(ctx, &cause), *path = NULL;
    const struct snapshot *snapshot =
        directory ? snapshot_capture(scratch, ctx->source.zk, CAPTURE_USUAL, &cause) : NULL;
    if (snapshot)
        path = arena_strdup(ctx->arena,
                            snapshot_save_in(scratch, snapshot, directory,
                                             arena_printf(scratch, "%s-%s", moment, run_id), SNAPSHOTS_KEPT, &cause));
    arena_free(scratch);
    if (path)
        context_say(ctx, "snapshot %s the run: %s", moment, path);
    else if (err)
        *err = cause;
    else
        context_warn(ctx, "no snapshot %s the run was saved: %s", moment, cause.message);
    return path;
}
