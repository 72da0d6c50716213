#include "ops/execute.h"

#include "balance/failover.h"
#include "cost/disk_relief.h"
#include "cost/hand_over.h"
#include "executor/begin.h"
#include "model/topic_identity.h"
#include "ops/cancel.h"
#include "ops/plan/maintenance.h"
#include "ops/plan/plan.h"
#include "ops/resume.h"
#include "ops/run/history.h"
#include "ops/run/maintenance.h"
#include "ops/run/pacing.h"
#include "ops/run/plan_checks.h"
#include "ops/run/snapshots.h"
#include "ops/task/brokers.h"
#include "ops/task/disks.h"
#include "ops/task/sizes.h"
#include "ops/task/topics.h"
#include "planner/off_disks.h"
#include "progress/goal_status.h"
#include "report/fields.h"
#include "report/plans/disk_cost.h"
#include "report/plans/plan_cost.h"
#include "report/plans/summary.h"

enum { MOST_TOPICS_IN_HEAD = 100 }; /* which every transaction of the run writes */

/* A plan, and what its checks have found. */
struct checked_plan {
    const struct plan *plan;
    struct run_goal goal;
    const struct cluster *planned_on;      /* NULL for a plan from a file */
    const struct expectation *expected;    /* or NULL */
    struct maintenance_change maintenance; /* only with `planned_on` */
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

/* The record of drained and demoted brokers as the goal wants it, or NULL if it stays. `run` may be NULL. */
static const struct maintenance *maintenance_after(const struct task *task, const struct checked_plan *checked,
                                                   const char *run)
{
    return checked->planned_on ? maintenance_changed(task->arena, checked->planned_on->maintenance,
                                                     checked->maintenance, maintenance_cause_now(task, run))
                               : NULL;
}

static enum error_kind end_with_no_move(struct driver *driver, const struct checked_plan *checked, const char *why)
{
    if (checked->planned_on && !write_maintenance_alone(driver, checked->planned_on->maintenance,
                                                        maintenance_after(driver->task, checked, NULL)))
        return task_failure(driver->task);
    return end_with_goal_judged(driver, &checked->goal, checked->plan, why);
}

/* The second time, findings are shown only if they refuse. */
static bool check_plan(struct task *task, bool again, struct checked_plan *checked)
{
    struct plan plan = *checked->plan;
    if (!plan_checks_await_brokers(task, &plan))
        return false;
    struct cluster *cluster = checked->cluster =
        task_load(task, (struct load){.parts = LOAD_ALL_TOPICS | LOAD_STATES | LOAD_CONFIGS, .partitions = &plan});
    if (!cluster)
        return false;
    if (checked->planned_on) {
        if (!require_same_maintenance(task, checked->planned_on))
            return false;
        const struct maintenance *after = maintenance_after(task, checked, NULL);
        cluster->maintenance = after ? after : checked->planned_on->maintenance;
        plan = without_deleted_topics(task->arena, checked->planned_on, cluster, &plan);
    }
    struct plan_checks checks = {
        IN_EXECUTE | IN_BATCHES, cluster, &plan, checked->run, .sizes = checked->sizes, .asks_anew = again,
        .rates = checked->rates};
    if (!plan_checks_pass(task, &checks, again))
        return false;
    checked->rates = checks.rates;
    const struct sizes *sizes = checked->sizes = checks.sizes;
    if (!expectation_holds(task, checked->expected, cluster, &plan))
        return false;
    checked->body = (struct run_body){.plan = plan, .records = ARENA_NEW(task->arena, struct move_record, plan.count)};
    checked->changes = 0;
    for (size_t i = 0; i < plan.count; i++) {
        const struct move_record *record = &checked->body.records[i];
        checked->body.records[i] = move_record_of(cluster, &plan.items[i], sizes);
        checked->changes += !brokers_equal(record->original, plan.items[i].target) ||
                            record->original_leader != record->leader ||
                            move_dirs_status(&plan.items[i], cluster->view, NULL) != DIRS_HOLD;
    }
    record_original_dirs(task->arena, &checked->body, cluster->view);
    record_relief(&checked->body, &task->order.guards.capacities, cluster->view);
    record_hand_overs(task->arena, &checked->body, cluster, sizes, &task->order.pacing, &task->order.guards);
    return true;
}

static const struct plan_cost *show_cost(struct task *task, const struct checked_plan *checked)
{
    struct plan_cost_input input = {.cluster = checked->cluster,
                                    .plan = &checked->body.plan,
                                    .sizes = checked->sizes,
                                    .rates = checked->rates,
                                    .pacing = &task->order.pacing,
                                    .guards = &task->order.guards,
                                    .capacities = &task->order.guards.capacities};
    struct plan_cost *cost = ARENA_NEW(task->arena, struct plan_cost, 1);
    *cost = plan_cost_of(task->arena, &input);
    cost->failover = failover_change_of(task->arena, checked->cluster, checked->sizes, &checked->body.plan);
    cost->disks = task_disk_cost(task, checked->cluster, checked->cluster->view, &checked->body.plan, checked->sizes);
    if (task_preview_stream(task))
        report_plan_cost_summary(task_preview_stream(task), task->arena, cost);
    return cost;
}

static enum error_kind execute(struct driver *driver, struct checked_plan checked)
{
    struct task *task = driver->task;
    struct run_report *report = &driver->outcome->report;
    if (!(checked.run = load_latest_run(task)))
        return task_failure(task);
    if (checked.run->body && plan_equal_with_dirs(&checked.run->body->plan, checked.plan) &&
        !maintenance_after(task, &checked, NULL)) {
        if (!expectation_held(task, checked.expected, checked.run))
            return task_failure(task);
        if (checked.goal.planned)
            checked.run->head.goal = checked.goal;
        return resume_run(driver, checked.run);
    }
    if (!task_complete_sizes(task, &checked.sizes) || !check_plan(task, false, &checked))
        return task_failure(task);
    if (checked.changes == 0)
        return end_with_no_move(driver, &checked, "nothing to do: the cluster is as the plan wants it");
    if (!checked.planned_on) /* else it was shown with the plan */
        report->plan_cost = show_cost(task, &checked);
    report_unchecked_space(task_preview_stream(task), task->arena, report->plan_cost);
    struct run_head head = run_new_head(task->arena, &task->job, RUN_EXECUTE, &task->order.pacing, &task->order.guards);
    head.goal = checked.goal;
    if (!settle_pacing(task, &checked.body.plan, &head.pacing))
        return task_failure(task);
    if (checked.planned_on)
        preview_maintenance(task, checked.planned_on->maintenance, maintenance_after(task, &checked, head.id));
    if (task->order.dry_run)
        return drive_dry_run(driver, *checked.run, &head, &checked.body);

    const char *action =
        arena_printf(task->arena, "Move %s", counted(task->arena, (int64_t)checked.changes, "partition"));
    if (!confirm_run(task, checked.cluster, action, true))
        return task_failure(task);
    /* The answer may take minutes, and the way back must be that of the cluster as it is then. */
    if (task->dialog.confirm && !((checked.run = load_latest_run(task)) && check_plan(task, true, &checked)))
        return task_failure(task);
    if (!(report->snapshot_before = save_run_snapshot(task, "before", head.id, task->err)))
        return task_failure(task);
    checked.body.maintenance = maintenance_after(task, &checked, head.id);
    task_start_clock(task);
    return drive_run(driver, run_begin(task->arena, &task->job, checked.run, head, &checked.body, task->err), &head,
                     &checked.body);
}

enum error_kind execute_plan(struct task *task, const struct plan *plan, const struct expectation *expected,
                             struct run_outcome *outcome)
{
    struct driver driver = {task, .outcome = outcome};
    struct checked_plan checked = {plan, .expected = expected};
    if (!task_read_sizes(task, &checked.sizes) || !task_start_job(task) || !task_meet_brokers(task))
        return task_failure(task);
    return cancel_if_disk_fills(&driver, execute(&driver, checked));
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

static struct run_goal goal_to_record(const struct task *task, const struct planning *planning)
{
    const struct goal *goal = planning->goal;
    bool named = choice_names_topics(&task->order.choice);
    return (struct run_goal){.planned = true,
                             .emptied = brokers_to_empty(task->arena, planning),
                             .demoted = brokers_without(task->arena, goal->demote, goal->still_demoted),
                             .emptied_dirs = goal->drain_dirs,
                             .replication_factor = goal->replication_factor,
                             .repairs = goal->repair,
                             .named_topics = named,
                             .named_partitions = goal->only_partitions != NULL,
                             .more_topics = named ? topics_left_out(task->arena, planning) : (struct names){0},
                             .exclude = task->order.choice.exclude};
}

enum error_kind rebalance(struct task *task, const struct goal *goal, struct run_outcome *outcome)
{
    struct arena *arena = task->arena;
    const struct planning *planning = task_start_job(task) ? make_plan(task, goal, PLAN_FOR_NOW) : NULL;
    if (!planning)
        return task_failure(task);
    outcome->report = (struct run_report){.plan_cost = &planning->plan_cost, .planning = planning};
    struct planned_goal planned = {planning->topics, planning->goal->only_partitions,
                                   planning_shortfall(arena, planning)};
    struct driver driver = {task, outcome, .planned = &planned};
    struct checked_plan checked = {&planning->planned->plan, goal_to_record(task, planning), planning->cluster,
                                   .maintenance = maintenance_change_of(task, planning), .sizes = planning->sizes};
    FILE *preview = task_preview_stream(task);
    if (checked.plan->count == 0) {
        if (preview && planning->plan_cost.disks)
            report_disk_summary(preview, arena, planning->plan_cost.disks);
        if (preview && !goal->repair)
            report_planned_balance(preview, arena, planning);
        return end_with_no_move(&driver, &checked,
                                goal->repair ? "nothing to repair"
                                : goal_stays_within_brokers(goal)
                                    ? "nothing to do: no move between disks would help"
                                    : "nothing to do: no change of replicas or preferred leaders would help");
    }
    if (preview)
        report_plan_summary(preview, arena, planning, true);
    return cancel_if_disk_fills(&driver, execute(&driver, checked));
}
