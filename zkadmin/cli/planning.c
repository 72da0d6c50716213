#include "cli/planning.h"

#include "base/units.h"
#include "check/preflight.h"
#include "report/comparison.h"
#include "report/words.h"
#include "store/load.h"
#include "store/run_load.h"

bool planning_fits_capacity(struct context *ctx, const struct comparison_input *input)
{
    struct preflight preflight = {.cluster = input->cluster,
                                  .plan = input->plan,
                                  .run = input->run,
                                  .sizes = input->sizes,
                                  .capacity = ctx->options.capacity};
    struct findings findings = capacity_findings(ctx->arena, &preflight);
    return context_show_findings(ctx, &findings);
}

bool planning_file_is_sound(struct context *ctx, const struct plan *plan)
{
    struct findings findings = plan_file_findings(ctx->arena, plan);
    return context_show_findings(ctx, &findings);
}

/* Between its phases a run leaves partitions with one replica too many, which a new plan would make permanent. */
static bool no_run_is_open(struct context *ctx)
{
    const struct run *run = run_load(ctx->arena, &ctx->source, &ctx->err);
    if (!run || !run_is_open(run))
        return run != NULL;
    if (run->lock.token) {
        error_fill(&ctx->err, ERR_BUSY, "run %s is under way, held by %s", run->head.id,
                   holder_text(ctx->arena, &run->lock));
        return error_hint(&ctx->err, "plan when it has ended; `%s` waits for that", context_suggest(ctx, "watch"));
    }
    error_fill(&ctx->err, ERR_BUSY, "run %s is %s, so its partitions may be only partly moved", run->head.id,
               run_condition(run));
    return error_hint(&ctx->err, "finish it with `%s`, or undo it with `%s`", context_suggest(ctx, "resume"),
                      context_suggest(ctx, "rollback --run %s", text_shell_word(ctx->arena, run->head.id)));
}

bool planning_make(struct context *ctx, enum plan_use use, struct planning *planning)
{
    struct goal goal = ctx->options.goal;
    if (!context_read_sizes(ctx, &goal.sizes) || !context_choose_topics(ctx, &goal.topics) || !no_run_is_open(ctx))
        return false;
    *planning = (struct planning){
        .cluster = cluster_load(ctx->arena, &ctx->source, NULL, &ctx->err), .topics = goal.topics, .sizes = goal.sizes};
    if (!planning->cluster)
        return false;
    planning->planned = planning_solve(ctx, planning->cluster, &goal, use);
    if (!planning->planned)
        return false;
    planning_warn(ctx, planning, &goal, use);
    struct comparison_input input = {.cluster = planning->cluster,
                                     .moves_ended = true,
                                     .plan = &planning->planned->plan,
                                     .sizes = goal.sizes,
                                     .topics = goal.topics,
                                     .brokers = planning->planned->brokers,
                                     .throttle = ctx->options.pacing.throttle};
    planning->comparison = comparison_of(ctx->arena, &input);
    return planning_fits_capacity(ctx, &input);
}

void planning_report(FILE *stream, struct context *ctx, const struct planning *planning, bool per_broker)
{
    const struct comparison *comparison = &planning->comparison;
    (per_broker ? report_comparison : report_comparison_summary)(stream, ctx->arena, comparison);
    size_t elections = planning->planned->plan.count - comparison->changed;
    if (elections > 0)
        fprintf(stream, "%s need%s only a leader election\n", counted(ctx->arena, (int64_t)elections, "partition"),
                elections == 1 ? "s" : "");
    if (planning->planned->bytes_lower_bound > 0)
        fprintf(stream, "a perfectly even result would copy at least %s\n",
                bytes_text(ctx->arena, planning->planned->bytes_lower_bound));
    if (planning->planned->racks_force_skew)
        fputs("racks are the reason that this is still uneven: they differ in size, and spreading over them comes "
              "first\n",
              stream);
    const struct goal *goal = &ctx->options.goal;
    if (goal->limits_copies && (size_t)comparison->copies >= goal->max_copies)
        fputs("--max-copies is used up; planning again afterwards may improve the balance further\n", stream);
}

void planning_report_json(struct json_writer *out, struct arena *arena, const struct planning *planning)
{
    report_comparison_json(out, &planning->comparison);
    json_put_bool(out, "racks_force_skew", planning->planned->racks_force_skew);
    json_put_partitions(out, "undemoted", &planning->planned->undemoted);
    planning_left_out_json(out, arena, planning);
    json_put_known(out, "bytes_lower_bound", planning->sizes != NULL, planning->planned->bytes_lower_bound);
}
