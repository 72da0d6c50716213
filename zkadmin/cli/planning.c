#include "cli/planning.h"

#include "base/units.h"
#include "check/preflight/preflight.h"
#include "cli/balancing.h"
#include "cli/context_disks.h"
#include "planner/load/load.h"
#include "report/fields.h"
#include "report/plans/balance.h"
#include "report/plans/plan_cost.h"
#include "store/run_load.h"

bool planning_fits_capacity(struct context *ctx, const struct plan_cost_input *input)
{
    struct cluster cluster = *input->cluster;
    cluster.view = input->sizes && input->sizes->from_brokers ? input->sizes->view : NULL;
    struct preflight preflight = {.scope = IN_CAPACITY,
                                  .cluster = &cluster,
                                  .plan = input->plan,
                                  .run = input->run,
                                  .sizes = input->sizes,
                                  .guards = ctx->options.guards};
    struct findings findings = preflight_findings(ctx->arena, &preflight);
    return context_show_findings(ctx, &findings);
}

/* Between its phases a run leaves partitions with one replica too many, which a new plan would make permanent. */
static bool require_no_run(struct context *ctx)
{
    struct preflight preflight = {.scope = IN_PLANNING,
                                  .run = run_load(ctx->arena, &ctx->source, &ctx->err),
                                  .connection_words = context_connection_words(ctx)};
    return preflight.run && require_rules(&preflight, &ctx->err);
}

/* To take the place of a broker is what a spare is for, so a line in the config file does not stand in the way. */
static void release_spares(struct context *ctx, struct goal *goal)
{
    VEC_EACH (pair, &goal->replacements) {
        if (option_given(&ctx->options, OPT_SPARE) || !brokers_contain(goal->spare, pair->new_id))
            continue;
        goal->spare = brokers_without(ctx->arena, goal->spare, (struct broker_list){&pair->new_id, 1});
        context_warn(ctx, "broker %d will be no spare after this plan; take it out of `spare` in %s", pair->new_id,
                     ctx->options.config);
    }
}

static bool pose_goal(struct context *ctx, struct goal *goal, struct cluster **cluster)
{
    *goal = ctx->options.goal;
    goal->repair = ctx->options.repair;
    release_spares(ctx, goal);
    if (!balancing_options_agree(ctx) || !context_read_sizes(ctx, &goal->sizes) ||
        !context_choose_topics(ctx, &goal->topics) || !require_no_run(ctx))
        return false;
    goal->singles = ctx->singles.count ? &ctx->singles : NULL;
    *cluster = context_load(ctx, (struct load){0});
    return *cluster && context_require_singles(ctx, *cluster) && balancing_learn(ctx, *cluster, goal);
}

static void judge_balance(struct arena *arena, struct planning *planning)
{
    struct balance_rules rules = goal_balance_rules(planning->cluster, planning->goal, planning->planned->brokers);
    planning->before = balance_judge(arena, &rules, NULL);
    planning->after = balance_judge(arena, &rules, &planning->planned->plan);
}

bool planning_make(struct context *ctx, enum plan_use use, struct planning *planning)
{
    struct goal *goal = ARENA_NEW(ctx->arena, struct goal, 1);
    struct cluster *cluster;
    if (!pose_goal(ctx, goal, &cluster))
        return false;
    *planning = (struct planning){.cluster = cluster, .topics = goal->topics, .sizes = goal->sizes, .goal = goal};
    planning->planned = planning_solve(ctx->arena, &ctx->source, cluster, goal, use, &ctx->err);
    if (!planning->planned)
        return false;
    planning_warn(ctx, planning, goal, use);
    if (goal->sizes)
        judge_balance(ctx->arena, planning);
    const struct disk_cost *disks = goal->disks ? context_plan_disks(ctx, planning) : NULL;
    if (goal->disks && !disks)
        return false;
    struct plan_cost_input input = {.cluster = planning->cluster,
                                    .moves_ended = true,
                                    .plan = &planning->planned->plan,
                                    .sizes = goal->sizes,
                                    .topics = goal->topics,
                                    .brokers = goal->repair ? (struct broker_list){0} : planning->planned->brokers,
                                    .throttle = ctx->options.pacing.throttle,
                                    .capacities = &ctx->options.guards.capacities};
    planning->plan_cost = plan_cost_of(ctx->arena, &input);
    planning->plan_cost.disks = disks;
    return planning_fits_capacity(ctx, &input);
}

void planning_report_balance(FILE *stream, struct context *ctx, const struct planning *planning)
{
    if (planning->goal->balance == BALANCE_LOAD)
        report_balance_table(stream, ctx->arena, planning);
    if (planning->sizes)
        report_balance_remarks(stream, ctx->arena, planning);
}

void planning_report(FILE *stream, struct context *ctx, const struct planning *planning, bool per_broker)
{
    const struct plan_cost *plan_cost = &planning->plan_cost;
    (per_broker ? report_plan_cost : report_plan_cost_summary)(stream, ctx->arena, plan_cost);
    size_t moved = plan_cost->changed + (plan_cost->disks ? plan_cost->disks->only_disks : 0);
    size_t elections = planning->planned->plan.count > moved ? planning->planned->plan.count - moved : 0;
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
    const struct goal *goal = planning->goal;
    if (goal->limits_copies && (size_t)plan_cost->copies >= goal->max_copies)
        fputs("--max-copies is used up; planning again afterwards may improve the balance further\n", stream);
    planning_report_balance(stream, ctx, planning);
}
