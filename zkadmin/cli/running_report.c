/* From the start of a run to what the operator is told at its end. */
#include "cli/running.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "cli/takeover.h"
#include "report/fields.h"
#include "report/runs/runs.h"

bool running_confirm(struct running *running, const struct cluster *cluster, const char *action)
{
    struct context *ctx = running->ctx;
    static const char *const phases[] = {[PHASES_BOTH] = "the data phase, then the leader phase",
                                         [PHASE_DATA] = "the data phase only",
                                         [PHASE_LEADERS] = "the leader phase only"};
    const char *id = cluster->id ? arena_printf(ctx->arena, "%s ", cluster->id) : "";
    const char *phase =
        text_equal(ctx->command, "cancel") ? "" : arena_printf(ctx->arena, " (%s)", phases[ctx->options.guards.phases]);
    return context_confirm(ctx, "%s on the cluster %sat %s%s?", action, id, ctx->options.zookeeper, phase);
}

/* `opening` leads up to the shortfall, if there is one. */
static int conclude(const struct running *running, const char *opening, const struct goal_verdict *verdict)
{
    struct context *ctx = running->ctx;
    if (verdict->shortfall) {
        error_fill(&ctx->err, ERR_REFUSED, "%s: %s", opening, verdict->shortfall);
        error_fill_hint(&ctx->err,
                        "do not stop a broker that is still needed; run the same `zkadmin rebalance` again: it "
                        "moves what it can, and says why it cannot move the rest");
    } else if (running->report.conflicts.count > 0) {
        error_fill(&ctx->err, ERR_REFUSED, "not everything could be undone: %s",
                   names_text(ctx->arena, &running->report.conflicts, 1));
    } else if (!ctx->options.json && !ctx->options.quiet) {
        VEC_EACH (line, &verdict->achieved)
            printf("%s\n", text_printable(ctx->arena, *line));
    }
    return context_failure(ctx);
}

int running_nothing_to_do_for(struct running *running, const struct run_goal *goal, const struct plan *plan,
                              const char *why)
{
    const struct options *options = &running->ctx->options;
    struct goal_verdict verdict;
    if (!running_judge_goal(running, goal, plan, &verdict))
        return context_failure(running->ctx);
    if (verdict.shortfall)
        why = "nothing was moved, and the goal is not reached";
    if (options->json)
        report_run_json(stdout, running->ctx->arena, &running->report,
                        &(struct run_result){.state = RUN_DONE, .note = why, .goal_missed = verdict.shortfall});
    else if (!options->quiet && running->report.conflicts.count == 0 && !verdict.shortfall)
        printf("%s\n", why);
    return conclude(running, why, &verdict);
}

int running_nothing_to_do(struct running *running, const char *why)
{
    return running_nothing_to_do_for(running, &(struct run_goal){0}, &(struct plan){0}, why);
}

static struct goal_verdict verdict_on_plan(const struct running *running)
{
    return (struct goal_verdict){.shortfall = running->report.planning
                                                  ? planning_shortfall(running->ctx->arena, running->report.planning)
                                                  : NULL};
}

int running_show_dry_run(struct running *running, const struct dry_run *dry_run)
{
    if (running->ctx->options.json)
        report_dry_run_json(stdout, running->ctx->arena, &running->report, dry_run);
    else
        report_dry_run(stdout, running->ctx->arena, dry_run);
    struct goal_verdict verdict = verdict_on_plan(running);
    if (verdict.shortfall)
        return conclude(running, "the goal would not be reached", &verdict);
    if (dry_run->outcome != ERR_NONE)
        error_fill(&running->ctx->err, dry_run->outcome, "the run would not finish: %s", dry_run->ending);
    return context_failure(running->ctx);
}

int running_dry_run(struct running *running, struct run run, const struct run_head *head, const struct run_body *body)
{
    struct context *ctx = running->ctx;
    struct dry_run dry_run;
    run.head = *head;
    run.body = body;
    return dry_run_of(ctx->arena, &running->job, run, &dry_run, &ctx->err) ? running_show_dry_run(running, &dry_run)
                                                                           : context_failure(ctx);
}

static const char *ways_on(const struct context *ctx, const struct run_head *head)
{
    const char *resume = context_suggest(ctx, "resume");
    if (head->kind == RUN_CANCEL)
        return arena_printf(ctx->arena, "continue with `%s`", resume);
    return arena_printf(ctx->arena,
                        "continue with `%s`, stop the moves in progress with `%s`, or undo it all with `%s`", resume,
                        context_suggest(ctx, "cancel"), context_suggest(ctx, "rollback --run %s", head->id));
}

static void report_success(const struct running *running, const struct run_head *head, const struct run_body *body,
                           const struct ending *ending, const struct goal_verdict *verdict)
{
    const struct context *ctx = running->ctx;
    const char *const results[] = {[RUN_EXECUTE] = verdict->some_lag ? "in place" : "in place and in sync",
                                   [RUN_CANCEL] = "back on the original replicas",
                                   [RUN_ROLLBACK] = "rolled back"};
    if (ending->state == RUN_PAUSED)
        printf("run %s is paused: %s; finish it with `%s`\n", head->id, ending->note,
               text_printable(ctx->arena, context_suggest(ctx, "resume")));
    else if (body->plan.count == 0)
        printf("run %s is done: no partition had to move\n", head->id);
    else
        printf("run %s is done after %s: %s %s\n", head->id,
               duration_text(ctx->arena, clock_wall_ms() - head->started_ms),
               counted(ctx->arena, (int64_t)body->plan.count, "partition"), results[head->kind]);
}

/* With RUN_DONE, the only failure is that topics were deleted meanwhile. Those that a file named are missed; those that
 * we chose ourselves are not. */
static void excuse_deleted_topics(const struct context *ctx, const struct run_head *head, struct ending *ending)
{
    if (!head->goal.planned || ending->state != RUN_DONE || ending->outcome != ERR_REFUSED)
        return;
    context_warn(ctx, "%s", ending->note);
    ending->outcome = ERR_NONE;
}

static bool look_again(struct running *running, const struct run_head *head, const struct run_body *body,
                       const struct ending *ending, struct goal_verdict *verdict)
{
    *verdict = ending->outcome == ERR_NONE ? verdict_on_plan(running) : (struct goal_verdict){0};
    if (ending->state != RUN_DONE)
        return true;
    if (running_judge_goal(running, &head->goal, &body->plan, verdict) &&
        running_review_moves(running, head->kind, body, verdict))
        return true;
    return error_place(&running->ctx->err, "run %s is done, but its result could not be checked", head->id);
}

static int report_trouble(struct context *ctx, const struct run_head *head, const struct ending *ending)
{
    if (ending->state == RUN_PAUSED && ending->outcome == ERR_BUSY && interrupt_requested()) {
        context_warn(ctx, "run %s is paused: %s; %s", head->id, ending->note, ways_on(ctx, head));
        return (int)ending->outcome;
    }
    const char *verb = ending->state == RUN_PAUSED   ? "is paused"
                       : ending->state == RUN_DONE   ? "is done, but"
                       : ending->outcome == ERR_BUSY ? "stopped"
                                                     : "failed";
    error_fill(&ctx->err, ending->outcome, "run %s %s: %s", head->id, verb, ending->note);
    if (ending->state != RUN_DONE)
        error_fill_hint(&ctx->err, "%s", ways_on(ctx, head));
    return context_failure(ctx);
}

static int turn_back(struct running *running, const struct run_head *head, const char *why)
{
    struct context *ctx = running->ctx;
    int code = cancel_own_run(running, head->id, why);
    if (!*ctx->err.hint)
        error_fill_hint(&ctx->err,
                        "make room on that broker, at once if a copy to it could not be turned back. Then give the "
                        "command again, or undo what has moved with `%s`",
                        context_suggest(ctx, "rollback --run %s", head->id));
    return code;
}

int running_drive(struct running *running, enum commit start, const struct run_head *head, const struct run_body *body)
{
    struct context *ctx = running->ctx;
    if (start == COMMIT_CONFLICT) {
        error_fill(&ctx->err, ERR_BUSY,
                   "another zkadmin began or changed a run at the same moment; no partition was touched");
        error_fill_hint(&ctx->err, "look at `%s`, then try again", context_suggest(ctx, "runs"));
    }
    if (start != COMMIT_APPLIED)
        return context_failure(ctx);
    struct ending ending = {0};
    bool ended = execute_run(ctx->arena, &running->job, body, &ending, &ctx->err);
    ticker_finish(&running->ticker);
    if (ended && ending.turns_back)
        return turn_back(running, head, ending.note);
    if (ending.still_set && !(ended && ending.state == RUN_DONE))
        context_warn(ctx, "still set: %s; `%s` puts the old values back when it finishes the run", ending.still_set,
                     context_suggest(ctx, "resume"));
    if (!ended) {
        if (ctx->err.kind != ERR_BUSY)
            context_warn(ctx, "run %s is still open; %s", head->id, ways_on(ctx, head));
        return context_failure(ctx);
    }
    if (ending.outcome != ERR_BUSY)
        running->report.snapshot_after = running_save_snapshot(running, "after", head->id, NULL);
    if (ending.throttles_left && ending.state == RUN_DONE)
        context_warn(ctx, "a move that was left keeps its throttle; when it has ended, `%s` takes that off",
                     context_suggest(ctx, "resume"));
    else if (ending.throttles_left)
        context_warn(ctx, "Kafka continues the batch in flight, and its throttle stays on until the run is resumed; "
                          "nobody watches its disks meanwhile");
    excuse_deleted_topics(ctx, head, &ending);
    struct goal_verdict verdict;
    if (!look_again(running, head, body, &ending, &verdict))
        return context_failure(ctx);
    if (ctx->options.json)
        report_run_json(stdout, ctx->arena, &running->report,
                        &(struct run_result){head->id, ending.state, ending.note, verdict.shortfall, body->plan.count});
    else if (ending.outcome == ERR_NONE && !ctx->options.quiet && !(verdict.shortfall && ending.state == RUN_DONE))
        report_success(running, head, body, &ending, &verdict);
    if (ending.outcome != ERR_NONE)
        return report_trouble(ctx, head, &ending);
    return conclude(running,
                    ending.state == RUN_DONE
                        ? arena_printf(ctx->arena, "run %s has made its moves, but the goal is not reached", head->id)
                        : "the goal will not be reached",
                    &verdict);
}
