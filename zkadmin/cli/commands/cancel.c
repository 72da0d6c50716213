#include "cli/cancel_roll.h"
#include "cli/commands/commands.h"
#include "cli/context_brokers.h"
#include "cli/context_runs.h"
#include "cli/takeover.h"
#include "store/run_load.h"

static bool find_originals(struct takeover *back, const struct present *present, const struct plan **originals)
{
    struct context *ctx = back->running.ctx;
    const struct earlier *earlier = back->earlier;
    *originals = earlier ? &earlier->plan : NULL;
    if (!earlier || !earlier->snapshot)
        return true;
    if (!takeover_require_same_cluster(ctx, earlier, present->cluster))
        return false;
    struct plan *placement = ARENA_NEW(ctx->arena, struct plan, 1);
    struct present now = *present;
    now.no_configs = true;
    *placement =
        saved_from_snapshot(ctx->arena, &now, &earlier->then, &earlier->moving, (struct undo_scope){0}).placement;
    placement->file = earlier->snapshot->file;
    *originals = placement;
    return true;
}

/* It knows the originals of what the last cancel left. A record that cannot be read must not stop this one. */
static const struct run_body *load_cancelled(struct context *ctx, const struct run *latest)
{
    if (latest->head.kind != RUN_CANCEL || !latest->head.undoes)
        return NULL;
    const struct run_head *head = context_find_run(ctx, latest, latest->head.undoes);
    const struct run_body *body = head ? run_load_body(ctx->arena, &ctx->source, head, &ctx->err) : NULL;
    ctx->err = (struct error){0};
    return body;
}

/* A cancel that follows another one ends the same run. */
static const char *run_that_ends(const struct run *latest, const struct undo_plan *way)
{
    if (!run_is_unfinished(latest) && way->takes_foreign_moves)
        return NULL;
    if (latest->head.kind == RUN_CANCEL)
        return latest->head.undoes;
    return latest->head.state == RUN_DONE ? NULL : latest->head.id;
}

static bool find_way(struct takeover *back, struct cluster *cluster, struct present *present, struct undo_plan *way)
{
    struct context *ctx = back->running.ctx;
    const struct plan *originals;
    if (!find_originals(back, present, &originals))
        return false;
    present->cancelled = load_cancelled(ctx, present->run);
    struct plan concerned = partitions_to_take_back(ctx->arena, present, originals);
    struct disk_moves between_disks = disk_moves_to_take_back(ctx->arena, present->run);
    VEC_EACH (move, &between_disks)
        plan_add(ctx->arena, &concerned, move->topic, move->partition);
    plan_sort(&concerned);
    VEC_UNIQUE(&concerned, move_compare);
    if (!context_load_more(ctx, cluster,
                           (struct load){.parts = LOAD_STATES | LOAD_CONFIGS, .partitions = &concerned}) ||
        (originals &&
         !context_load_more(ctx, cluster, (struct load){.parts = LOAD_CONFIGS, .partitions = originals})) ||
        !context_rely_on(ctx, cluster, brokers_to_go_back_to(ctx->arena, present, originals)) ||
        !undo_plan_by_cancel(ctx->arena, present, originals, way, &ctx->err))
        return false;
    back->undoes = run_that_ends(present->run, way);
    if (!back->idle)
        back->idle = present->sizes && present->sizes->view
                         ? "nothing to cancel: no move is in flight"
                         : "nothing to cancel: no move is in flight between brokers; only they know of other tools' "
                           "moves between their disks";
    return true;
}

/* What was typed for the run must not hold its cancel back, or delete more messages. */
static void take_options_of_cancel(struct context *ctx, const struct run_head *head)
{
    struct options *options = &ctx->options;
    const option_set dropped = OPTION(WINDOW) | OPTION(PAUSE) | OPTION(RETENTION) | OPTION(MAX_WAIT) | OPTION(THROTTLE);
    ctx->command = "cancel";
    options->given &= ~dropped;
    options->configured &= ~dropped;
    options->yes = true;
    options->guards = head->guards;
    options->guards.phases = PHASES_BOTH;
    options->pacing = head->pacing;
    options->pacing.window = (struct window){0};
    options->pacing.pause_ms = options->pacing.retention_ms = 0;
    options->pacing.retention_topics = (struct names){0};
}

int cancel_own_run(struct running *running, const char *run_id, const char *why)
{
    struct context *ctx = running->ctx;
    context_warn(ctx, "run %s cancels itself: %s", run_id, why);
    const struct run *run = running_load_run(running);
    if (!run)
        return context_failure(ctx);
    if (!text_equal(run->head.id, run_id) || run->lock.token) {
        error_fill(&ctx->err, ERR_BUSY, "%s has taken over; this process writes nothing more",
                   holder_text(ctx->arena, &run->head.holder));
        return context_failure(ctx);
    }
    take_options_of_cancel(ctx, &run->head);
    struct takeover back = {.running = *running, .kind = RUN_CANCEL, .find_way = find_way};
    back.running.report = (struct run_report){0};
    back.running.job.observer = ticker_observer(&back.running.ticker);
    back.running.job.me = holder_for_this_process(ctx->arena); /* its token is part of the new run's id */
    back.running.job.deadline_ms = INT64_MAX;
    back.running.job.reason = why;
    int code = takeover_go(&back);
    if (code != ERR_NONE)
        return code;
    error_fill(&ctx->err, ERR_REFUSED, "run %s was cancelled: %s", run_id, why);
    return context_failure(ctx);
}

int cmd_cancel(struct context *ctx)
{
    struct takeover back = {.kind = RUN_CANCEL, .find_way = find_way};
    if (ctx->options.original && !(back.earlier = takeover_read(ctx, ctx->options.original)))
        return context_failure(ctx);
    bool rolling;
    if (!running_open(ctx, &back.running) || !cancel_roll(&back.running, &rolling))
        return context_failure(ctx);
    if (rolling)
        back.idle = ctx->options.dry_run ? "the roll would be stopped; no move is in flight"
                                         : "the roll is stopped; no move is in flight";
    return takeover_go(&back);
}
