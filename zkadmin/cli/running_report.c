/* From the start of a run to what the operator is told at its end. */
#include "cli/running.h"

#include "base/clock.h"
#include "base/units.h"
#include "report/comparison.h"
#include "report/runs.h"
#include "report/words.h"

static struct json_writer begin_report(const struct running *running)
{
    struct json_writer out = json_to_stream(stdout, JSON_ROW_LINES);
    json_begin_object(&out, NULL);
    json_put_names(&out, "not_undone", &running->conflicts);
    if (running->comparison) {
        json_begin_object(&out, "cost");
        report_comparison_json(&out, running->comparison);
        json_end_object(&out);
    }
    return out;
}

static void report_json(const struct running *running, const struct run_head *head, const struct ending *ending,
                        size_t partitions)
{
    struct json_writer out = begin_report(running);
    json_put_string(&out, "run", head ? head->id : NULL);
    json_put_string(&out, "state", run_state_names[ending->state]);
    json_put_string(&out, "note", ending->note);
    json_put_int(&out, "partitions", (int64_t)partitions);
    json_put_string(&out, "snapshot_before", running->snapshot_before);
    json_put_string(&out, "snapshot_after", running->snapshot_after);
    json_end_object(&out);
}

static int judge_conflicts(const struct running *running)
{
    struct context *ctx = running->ctx;
    if (running->conflicts.count > 0)
        error_fill(&ctx->err, ERR_REFUSED, "not everything could be undone: %s",
                   names_text(ctx->arena, &running->conflicts, 1));
    return context_failure(ctx);
}

int running_nothing_to_do(struct running *running, const char *why)
{
    const struct options *options = &running->ctx->options;
    if (options->json)
        report_json(running, NULL, &(struct ending){.state = RUN_DONE, .note = why}, 0);
    else if (!options->quiet && running->conflicts.count == 0)
        printf("%s\n", why);
    return judge_conflicts(running);
}

int running_show_rehearsal(struct running *running, const struct rehearsal *rehearsal)
{
    if (running->ctx->options.json) {
        struct json_writer out = begin_report(running);
        report_rehearsal_json(&out, rehearsal);
        json_end_object(&out);
    } else {
        report_rehearsal(stdout, running->ctx->arena, rehearsal);
    }
    return ERR_NONE;
}

int running_rehearse(struct running *running, struct run run, const struct run_head *head, const struct run_body *body)
{
    struct context *ctx = running->ctx;
    struct rehearsal rehearsal;
    run.head = *head;
    run.body = body;
    return rehearse_run(ctx->arena, &running->job, run, &rehearsal, &ctx->err)
               ? running_show_rehearsal(running, &rehearsal)
               : context_failure(ctx);
}

static const char *ways_on(const struct context *ctx, const struct run_head *head)
{
    const char *resume = context_suggest(ctx, "resume");
    if (head->kind == RUN_CANCEL)
        return arena_printf(ctx->arena, "to go on: %s", resume);
    return arena_printf(ctx->arena, "go on with `%s`, stop the moves in flight with `%s`, or undo it all with `%s`",
                        resume, context_suggest(ctx, "cancel"), context_suggest(ctx, "rollback --run %s", head->id));
}

static void report_success(const struct running *running, const struct run_head *head, const struct run_body *body,
                           const struct ending *ending)
{
    const struct context *ctx = running->ctx;
    static const char *const results[] = {[RUN_EXECUTE] = "in place and in sync",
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
    struct ending ending;
    bool ended = execute_run(ctx->arena, &running->job, body, &ending, &ctx->err);
    ticker_finish(&running->ticker);
    if (!ended) {
        if (ctx->err.kind != ERR_BUSY)
            context_warn(ctx, "run %s is still open; %s", head->id, ways_on(ctx, head));
        return context_failure(ctx);
    }
    if (ending.outcome != ERR_BUSY)
        running->snapshot_after = running_save_snapshot(running, "after", head->id, NULL);
    if (ending.throttles_left)
        context_warn(
            ctx, "the batch in flight goes on by itself, and its throttle stays on until the run is taken up again");
    if (ctx->options.json)
        report_json(running, head, &ending, body->plan.count);
    else if (ending.outcome == ERR_NONE && !ctx->options.quiet)
        report_success(running, head, body, &ending);
    if (ending.outcome == ERR_NONE)
        return judge_conflicts(running);
    const char *verb = ending.state == RUN_PAUSED   ? "is paused"
                       : ending.state == RUN_DONE   ? "is done, but"
                       : ending.outcome == ERR_BUSY ? "stopped"
                                                    : "failed";
    error_fill(&ctx->err, ending.outcome, "run %s %s: %s", head->id, verb, ending.note);
    if (ending.state != RUN_DONE)
        error_fill_hint(&ctx->err, "%s", ways_on(ctx, head));
    return context_failure(ctx);
}
