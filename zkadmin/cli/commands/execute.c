#include "cli/command_table.h"
#include "cli/commands/commands.h"
#include "cli/context_disks.h"
#include "cli/expectation.h"
#include "cli/planning.h"
#include "cli/running.h"
#include "executor/begin.h"
#include "model/topic_identity.h"
#include "planner/targets.h"
#include "progress/goal_status.h"
#include "report/fields.h"
#include "report/plans/disk_cost.h"
#include "report/plans/plan_cost.h"

enum { MOST_TOPICS_IN_HEAD = 100 }; /* which every transaction of the run writes */

struct vetted {
    const struct expectation *expected; /* or NULL */
    struct run *run;
    struct cluster *cluster;
    const struct sizes *sizes;         /* or NULL */
    const struct produce_rates *rates; /* or NULL */
    struct run_body body;
    size_t changes; /* partitions that are not yet as the plan wants them */
};

/* Topics come and go on a busy cluster. That is a fault in a file, but none in a plan that we made a moment ago. */
static struct plan without_deleted_topics(struct arena *arena, const struct cluster *then, const struct cluster *now,
                                          const struct plan *plan)
{
    struct plan rest = {0};
    VEC_EACH (move, plan) {
        const struct topic *topic = cluster_topic(now, move->topic);
        if (topic && !topic->deleting &&
            !topic_was_recreated(topic_identity_in(then, cluster_topic(then, move->topic), now), topic))
            VEC_PUSH(arena, &rest, *move);
    }
    return rest;
}

static bool vet(struct running *running, struct plan plan, bool silently, struct vetted *vetted)
{
    struct context *ctx = running->ctx;
    if (!plan_checks_await_brokers(ctx, &plan))
        return false;
    struct cluster *cluster = vetted->cluster =
        context_load(ctx, (struct load){.parts = LOAD_ALL_TOPICS | LOAD_STATES | LOAD_CONFIGS, .partitions = &plan});
    if (!cluster)
        return false;
    if (running->report.planning)
        plan = without_deleted_topics(ctx->arena, running->report.planning->cluster, cluster, &plan);
    struct plan_checks checks = {IN_EXECUTE | IN_BATCHES, cluster, &plan, vetted->run, .sizes = vetted->sizes,
                                 .rates = vetted->rates};
    if (!plan_checks_pass(ctx, &checks, silently))
        return false;
    vetted->rates = checks.rates;
    const struct sizes *sizes = vetted->sizes = checks.sizes;
    if (!expectation_holds(ctx, vetted->expected, cluster, &plan))
        return false;
    vetted->body = (struct run_body){.plan = plan, .records = ARENA_NEW(ctx->arena, struct move_record, plan.count)};
    vetted->changes = 0;
    for (size_t i = 0; i < plan.count; i++) {
        const struct move_record *record = &vetted->body.records[i];
        vetted->body.records[i] = move_record_of(cluster, &plan.items[i], sizes);
        vetted->changes += !brokers_equal(record->original, plan.items[i].target) ||
                           record->original_leader != record->leader ||
                           move_dirs_status(&plan.items[i], cluster->view, NULL) != DIRS_HOLD;
    }
    record_original_dirs(ctx->arena, &vetted->body, cluster->view);
    return true;
}

static void show_cost(struct running *running, const struct vetted *vetted, const struct sizes *sizes)
{
    struct context *ctx = running->ctx;
    struct plan_cost_input input = {.cluster = vetted->cluster,
                                    .plan = &vetted->body.plan,
                                    .sizes = sizes,
                                    .rates = vetted->rates,
                                    .throttle = ctx->options.pacing.throttle,
                                    .capacities = &ctx->options.guards.capacities};
    struct plan_cost *plan_cost = ARENA_NEW(ctx->arena, struct plan_cost, 1);
    *plan_cost = plan_cost_of(ctx->arena, &input);
    plan_cost->disks = context_disk_cost(ctx, vetted->cluster, vetted->cluster->view, &vetted->body.plan, sizes);
    running->report.plan_cost = plan_cost;
    if (running_preview_stream(running))
        report_plan_cost_summary(running_preview_stream(running), ctx->arena, plan_cost);
}

static int execute(struct running *running, const struct plan *plan, const struct sizes *sizes,
                   const struct run_goal *goal, const struct expectation *expected)
{
    struct context *ctx = running->ctx;
    struct vetted vetted = {.expected = expected, .sizes = sizes, .run = running_load_run(running)};
    if (!vetted.run)
        return context_failure(ctx);
    if (vetted.run->body && plan_equal_with_dirs(&vetted.run->body->plan, plan)) {
        if (!expectation_held(ctx, expected, vetted.run))
            return context_failure(ctx);
        if (goal->planned)
            vetted.run->head.goal = *goal;
        return running_resume(running, vetted.run);
    }
    if (!running_complete_sizes(running, &vetted.sizes) || !vet(running, *plan, false, &vetted))
        return context_failure(ctx);
    if (vetted.changes == 0)
        return running_nothing_to_do_for(running, goal, plan, "nothing to do: the cluster is as the plan wants it");
    if (!running->report.plan_cost)
        show_cost(running, &vetted, vetted.sizes);
    report_unchecked_space(running_preview_stream(running), ctx->arena, running->report.plan_cost);
    struct run_head head =
        run_new_head(ctx->arena, &running->job, RUN_EXECUTE, &ctx->options.pacing, &ctx->options.guards);
    head.goal = *goal;
    if (!running_set_pacing(running, &vetted.body.plan, &head.pacing))
        return context_failure(ctx);
    if (ctx->options.dry_run)
        return running_dry_run(running, *vetted.run, &head, &vetted.body);

    /* The answer may take minutes, and the way back must be that of the cluster as it is then. */
    bool agreed =
        running_confirm(
            running, vetted.cluster,
            arena_printf(ctx->arena, "Move %s", counted(ctx->arena, (int64_t)vetted.changes, "partition"))) &&
        (ctx->options.yes || ((vetted.run = running_load_run(running)) && vet(running, *plan, true, &vetted)));
    if (!agreed || !(running->report.snapshot_before = running_save_snapshot(running, "before", head.id, &ctx->err)))
        return context_failure(ctx);
    running_start_clock(running);
    return running_drive(running, run_begin(ctx->arena, &running->job, vetted.run, head, &vetted.body, &ctx->err),
                         &head, &vetted.body);
}

int cmd_execute(struct context *ctx)
{
    struct running running;
    const struct sizes *sizes;
    const struct plan *plan = context_read_plan(ctx, ctx->arguments.items[0]);
    const struct expectation *expected = NULL;
    if (!plan || !running_refuse_idle_topic_options(ctx) || !context_read_sizes(ctx, &sizes) ||
        (ctx->options.expect && !(expected = expectation_read(ctx, plan))) || !running_open(ctx, &running))
        return context_failure(ctx);
    return execute(&running, plan, sizes, &(struct run_goal){0}, expected);
}

static struct broker_list brokers_to_empty(struct arena *arena, const struct planning *planning,
                                           const struct goal *goal)
{
    struct broker_list emptied = goal->drain;
    VEC_EACH (pair, &goal->replacements)
        emptied = brokers_union(arena, emptied, (struct broker_list){&pair->old_id, 1});
    if (goal_confines_replicas(goal))
        VEC_EACH (broker, &planning->plan_cost.brokers)
            if (broker->before.replicas > 0 && !brokers_contain(goal->brokers, broker->id))
                emptied = brokers_union(arena, emptied, (struct broker_list){&broker->id, 1});
    return brokers_sorted_unique(arena, emptied);
}

/* The plan's own topics are known from the run's body. */
static struct names topics_left_out(struct arena *arena, const struct planning *planning)
{
    struct names topics = unreadable_topics(arena, planning->cluster, planning->topics);
    VEC_EACH (left, &planning->planned->left_out)
        if (left->spoils_goal)
            VEC_PUSH(arena, &topics, left->topic);
    names_sort_unique(&topics);
    topics.count = topics.count < MOST_TOPICS_IN_HEAD ? topics.count : MOST_TOPICS_IN_HEAD;
    return topics;
}

static struct run_goal goal_to_record(const struct context *ctx, const struct planning *planning)
{
    const struct goal *goal = planning->goal;
    bool named = ctx->options.given & (TOPIC_CHOICE | OPTION(PARTITIONS));
    return (struct run_goal){.planned = true,
                             .emptied = brokers_to_empty(ctx->arena, planning, goal),
                             .demoted = goal->demote,
                             .replication_factor = goal->replication_factor,
                             .repairs = goal->repair,
                             .named_topics = named,
                             .named_partitions = goal->singles != NULL,
                             .more_topics = named ? topics_left_out(ctx->arena, planning) : (struct names){0},
                             .exclude = ctx->options.exclude};
}

int cmd_rebalance(struct context *ctx)
{
    struct running running;
    struct planning planning;
    if (!running_open(ctx, &running) || !planning_make(ctx, PLAN_FOR_NOW, &planning))
        return context_failure(ctx);
    running.report.plan_cost = &planning.plan_cost;
    running.report.planning = &planning;
    struct run_goal goal = goal_to_record(ctx, &planning);
    FILE *preview = running_preview_stream(&running);
    if (planning.planned->plan.count == 0) {
        if (preview && planning.plan_cost.disks)
            report_disk_summary(preview, ctx->arena, planning.plan_cost.disks);
        if (preview && !goal.repairs)
            planning_report_balance(preview, ctx, &planning);
        return running_nothing_to_do_for(&running, &goal, &planning.planned->plan,
                                         goal.repairs
                                             ? "nothing to repair"
                                             : "nothing to do: no change of replicas or preferred leaders would help");
    }
    if (preview)
        planning_report(preview, ctx, &planning, true);
    return execute(&running, &planning.planned->plan, planning.sizes, &goal, NULL);
}
