#include "cli/commands.h"
#include "cli/running.h"
#include "executor/begin.h"
#include "model/batch_status.h"
#include "model/goal_status.h"
#include "model/progress.h"
#include "ops/takeover.h"
#include "report/progress.h"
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
    const struct cluster *cluster = context_load(ctx, (struct load){.parts = LOAD_STATES, .partitions = &body->plan});
    struct preflight preflight = {
        .scope = IN_RESUME, .cluster = cluster, .plan = &body->plan, .run = run, .guards = guards};
    if (!cluster || !require_rules(&preflight, &ctx->err))
        return context_failure(ctx);
    struct run reopened = *run;
    reopened.head = reopened_head(run, cluster);
    reopened.head.guards = ctx->options.guards = guards;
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
    if (ctx->options.dry_run)
        return running_dry_run(running, *run, &reopened.head, body);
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
