#include "cli/commands/commands.h"
#include "cli/left_throttles.h"
#include "cli/running.h"
#include "executor/begin.h"
#include "ops/takeover.h"
#include "progress/batch_status.h"
#include "progress/goal_status.h"
#include "progress/progress.h"
#include "report/runs/progress.h"
#include "steps/retry.h"
#include "store/run_load.h"

/* What is typed now replaces what the run has stored. A config file only adds to it. */
static struct guards resumed_guards(struct arena *arena, const struct options *options, const struct guards *stored)
{
    const struct guards *chosen = &options->guards;
    struct guards guards = *stored;
    guards_take_statements(&guards, chosen);
    if (option_given(options, OPT_PHASE))
        guards.phases = chosen->phases;
    if (option_given(options, OPT_MIN_ISR))
        guards.min_isr = chosen->min_isr;
    if (option_given(options, OPT_CAPACITY))
        guards.capacities = chosen->capacities;
    guards.allow_downtime |= chosen->allow_downtime;
    guards.allow_data_loss |= chosen->allow_data_loss;
    VEC_EACH (topic, &chosen->downtime_topics)
        VEC_PUSH(arena, &guards.downtime_topics, *topic);
    names_sort_unique(&guards.downtime_topics);
    return guards;
}

/* A run that failed was over, so what is left of it is checked like a new plan. One that is open only goes on, and its
 * steps guard each partition. */
static bool retry_passes_checks(struct running *running, const struct run *reopened, struct cluster *cluster)
{
    struct context *ctx = running->ctx;
    struct plan rest = moves_left(ctx->arena, reopened, cluster, true);
    struct plan_checks checks = {IN_EXECUTE | IN_BATCHES, cluster, &rest, reopened, .continues_run = true};
    return context_read_sizes(ctx, &checks.sizes) && plan_checks_pass(ctx, &checks, true);
}

int running_resume(struct running *running, struct run *run)
{
    struct context *ctx = running->ctx;
    const struct run_body *body = run->body;
    running->report.conflicts = body->left;
    if (!run_await_lock(ctx->arena, &running->job, run, &ctx->err)) {
        if (ctx->err.kind == ERR_BUSY)
            error_fill_hint(&ctx->err, "follow it with `%s`, or stop it with `%s`", context_suggest(ctx, "watch"),
                            context_suggest(ctx, "cancel"));
        return context_failure(ctx);
    }
    struct guards guards = resumed_guards(ctx->arena, &ctx->options, &run->head.guards);
    enum phases typed_phases = ctx->options.guards.phases;
    ctx->options.guards = guards;
    ctx->options.guards.phases = typed_phases; /* a stored phase refuses nothing: the run itself stops at its end */
    bool retries = run->head.state == RUN_FAILED && run->head.kind == RUN_EXECUTE;
    if (retries && !plan_checks_await_brokers(ctx, &body->plan))
        return context_failure(ctx);
    struct cluster *cluster =
        context_load(ctx, (struct load){.parts = LOAD_STATES | LOAD_CONFIGS | (retries ? LOAD_ALL_TOPICS : 0),
                                        .partitions = &body->plan});
    if (!cluster)
        return context_failure(ctx);
    struct run reopened = *run;
    reopened.head = reopened_head(run, cluster);
    reopened.head.guards = guards;
    struct plan rest = moves_left(ctx->arena, &reopened, cluster, false);
    struct preflight preflight = {.scope = IN_RESUME,
                                  .cluster = cluster,
                                  .plan = &rest,
                                  .run = run,
                                  .continues_run = true,
                                  .guards.phases = typed_phases};
    if (!require_rules(&preflight, &ctx->err) || (retries && !retry_passes_checks(running, &reopened, cluster)))
        return context_failure(ctx);
    if (ctx->options.reason)
        reopened.head.reason = ctx->options.reason;
    if (reopened.head.deposing == DEPOSING_NEEDED)
        context_warn(ctx, "a request has to be cleared, which will force a controller election");
    struct progress progress = progress_of(ctx->arena, &body->plan, &reopened, cluster);
    if (running_preview_stream(running))
        fprintf(running_preview_stream(running), "run %s (%s by %s): %s\n", run->head.id,
                run_kind_names[run->head.kind], text_printable(ctx->arena, run->head.started_by),
                progress_text(ctx->arena, &progress));
    if (!running_set_pacing(running, &body->plan, &reopened.head.pacing))
        return context_failure(ctx);
    const struct run_body *fresh = body_with_fresh_originals(ctx->arena, &reopened, cluster);
    if (fresh) {
        struct run_head head = run_new_head(ctx->arena, &running->job, RUN_EXECUTE, &reopened.head.pacing, &guards);
        head.goal = reopened.head.goal;
        head.reason = reopened.head.reason;
        context_say(ctx,
                    "something else has changed partitions of this run, so it goes on as run %s, whose way back leads "
                    "to where they are now",
                    head.id);
        reopened.head = head;
        body = fresh;
    }
    if (ctx->options.dry_run)
        return running_dry_run(running, *run, &reopened.head, body);
    ctx->options.guards.phases = guards.phases;
    if (!running_confirm(running, cluster, "Resume it"))
        return context_failure(ctx);

    running_start_clock(running);
    enum commit start = fresh ? run_begin(ctx->arena, &running->job, run, reopened.head, body, &ctx->err)
                              : run_seize(ctx->arena, &running->job, run, reopened.head, &ctx->err);
    return running_drive(running, start, &reopened.head, body);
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
    if (run->overrides.count > 0)
        return end_left_throttles(&running);
    const char *why = "nothing to resume: no run is open";
    if (!run->head.id || run->head.state != RUN_DONE || !run_goal_is_set(&run->head.goal))
        return running_nothing_to_do(&running, why);
    /* The run's process may have died before it could say whether the goal holds. */
    const struct run_body *body = run_load_body(ctx->arena, &ctx->source, &run->head, &ctx->err);
    return body ? running_nothing_to_do_for(&running, &run->head.goal, &body->plan, why) : context_failure(ctx);
}
