#include "base/clock.h"
#include "cli/commands.h"
#include "cli/running.h"
#include "executor/start.h"
#include "model/fate.h"
#include "model/goal_status.h"
#include "model/progress.h"
#include "report/progress.h"
#include "store/load.h"
#include "store/run_load.h"

enum { LOCK_POLL_MS = 250, EXPIRY_SLACK_MS = 3000 };

/* The lock of a machine that went down stays until its ZooKeeper session expires, so that long is worth waiting. */
static bool lock_is_free(struct running *running, struct run *run)
{
    struct context *ctx = running->ctx;
    const struct holder *me = &running->job.me;
    if (!run->lock.token || holder_has_died(&run->lock, me))
        return true;
    const char *holder = holder_text(ctx->arena, &run->lock);
    if (!text_equal(run->lock.host, me->host)) {
        context_say(ctx, "the lock is held by %s; waiting to see whether that process is alive", holder);
        int64_t deadline = clock_steady_ms() + zk_session_timeout_ms(running->job.zk) + EXPIRY_SLACK_MS;
        for (; clock_steady_ms() < deadline; clock_sleep(LOCK_POLL_MS)) {
            const struct run *now = run_load(ctx->arena, &ctx->source, &ctx->err);
            if (!now)
                return false;
            if (now->version != run->version)
                break;
            if (!now->lock.token) {
                run->lock = now->lock;
                return true;
            }
        }
    }
    error_set(&ctx->err, ERR_BUSY, "run %s is under way: the lock is held by %s", run->head.id, holder);
    return error_hint(&ctx->err, "follow it with `%s`, or stop it with `%s`", context_suggest(ctx, "watch"),
                      context_suggest(ctx, "cancel"));
}

static bool require_copies_made(struct context *ctx, const struct run *run, const struct cluster *cluster)
{
    for (size_t i = 0; ctx->options.phases == PHASE_LEADERS && i < run->body->plan.count; i++) {
        const struct move *move = &run->body->plan.items[i];
        const struct partition *partition = run_partition(run, cluster, i);
        if (!partition || brokers_contain_all(partition->replicas, move->target))
            continue;
        error_set(&ctx->err, ERR_REFUSED, "--phase leaders would have to copy %s", move_name(ctx->arena, move));
        return error_hint(&ctx->err, "finish the data phase first, with `%s`",
                          context_suggest(ctx, "resume --phase data"));
    }
    return true;
}

int running_resume(struct running *running, struct run *run)
{
    struct context *ctx = running->ctx;
    const struct run_body *body = run->body;
    running->conflicts = body->left;
    if (!lock_is_free(running, run))
        return context_failure(ctx);
    const struct cluster *cluster = cluster_load_for_plan(ctx->arena, &ctx->source, &body->plan, &ctx->err);
    if (!cluster || !require_zookeeper_controller(cluster, &ctx->err) || !require_copies_made(ctx, run, cluster))
        return context_failure(ctx);
    struct run reopened = *run;
    reopened.head = reopened_head(run, cluster);
    if (reopened.head.halt == HALT_NEEDED)
        context_warn(ctx, "a request has to be cleared, which will force a controller election");
    struct progress progress = progress_of(ctx->arena, &body->plan, &reopened, cluster);
    if (running_preview_stream(running))
        fprintf(running_preview_stream(running), "run %s (%s by %s): %s\n", run->head.id,
                run_kind_names[run->head.kind], text_printable(ctx->arena, run->head.started_by),
                progress_text(ctx->arena, &progress));
    if (!running_set_pacing(running, &body->plan, &reopened.head.pacing))
        return context_failure(ctx);
    if (ctx->options.dry_run)
        return running_rehearse(running, *run, &reopened.head, body);
    if (!running_confirm(running, cluster, "Resume it"))
        return context_failure(ctx);

    running_start_clock(running);
    return running_drive(running, run_seize(ctx->arena, &running->job, run, reopened.head, &ctx->err), &reopened.head,
                         body);
}

int cmd_resume(struct context *ctx)
{
    struct running running;
    struct run *run =
        running_refuse_idle_topic_options(ctx) && running_open(ctx, &running) ? running_load_run(&running) : NULL;
    if (!run)
        return context_failure(ctx);
    if (run->body)
        return running_resume(&running, run);
    const char *why = "nothing to resume: no run is open";
    if (!run->head.id || run->head.state != RUN_DONE || !run_goal_is_set(&run->head.goal))
        return running_nothing_to_do(&running, why);
    /* The run's process may have died before it could say whether the goal holds. */
    const struct run_body *body = run_load_body(ctx->arena, &ctx->source, &run->head, &ctx->err);
    return body ? running_nothing_to_do_for(&running, &run->head.goal, &body->plan, why) : context_failure(ctx);
}
