#include "ops/plan/plan.h"

#include "check/preflight/preflight.h"
#include "ops/plan/disk_goal.h"
#include "ops/plan/maintenance.h"
#include "ops/plan/measure.h"
#include "ops/plan/warnings.h"
#include "ops/task/brokers.h"
#include "ops/task/disks.h"
#include "ops/task/sizes.h"
#include "ops/task/topics.h"
#include "planner/off_disks.h"
#include "store/run_load.h"

bool plan_fits_capacity(struct task *task, const struct plan_cost_input *input, bool is_by_load)
{
    struct cluster cluster = *input->cluster;
    cluster.view = input->sizes && input->sizes->from_brokers ? input->sizes->view : NULL;
    struct preflight preflight = {.scope = IN_CAPACITY,
                                  .cluster = &cluster,
                                  .plan = input->plan,
                                  .run = input->run,
                                  .sizes = input->sizes,
                                  .is_by_load = is_by_load,
                                  .guards = task->order.guards};
    struct findings findings = preflight_findings(task->arena, &preflight);
    return task_show_findings(task, &findings);
}

/* Between its phases a run leaves partitions with one replica too many, which a new plan would make permanent. */
static bool require_no_run(struct task *task)
{
    struct preflight preflight = {.scope = IN_PLANNING,
                                  .run = run_load(task->arena, task->source, task->err),
                                  .connection_words = task->connection_words};
    return preflight.run && require_rules(&preflight, task->err);
}

static void judge_balance(struct arena *arena, struct planning *planning)
{
    struct balance_rules rules = goal_balance_rules(planning->cluster, planning->goal, planning->planned->brokers);
    planning->before = balance_judge(arena, &rules, NULL);
    planning->after = balance_judge(arena, &rules, &planning->planned->plan);
}

const struct planning *make_plan(struct task *task, const struct goal *wanted, enum plan_use use)
{
    struct goal *goal = arena_copy(task->arena, wanted, 1, sizeof *goal);
    if (!task_meet_brokers(task) || !task_read_sizes(task, &goal->sizes) || !task_choose_topics(task, &goal->topics) ||
        !require_no_run(task))
        return NULL;
    goal->only_partitions = task->only_partitions.count ? &task->only_partitions : NULL;
    struct cluster *cluster = task_load(task, (struct load){0});
    if (!cluster || !task_require_chosen_partitions(task, cluster) || !plan_heed_maintenance(task, cluster, goal) ||
        !measure_for_goal(task, cluster, goal, &cluster->view))
        return NULL;
    struct planning *planning = ARENA_NEW(task->arena, struct planning, 1);
    *planning = (struct planning){.cluster = cluster, .topics = goal->topics, .sizes = goal->sizes, .goal = goal};
    planning->planned = solve_around_disks(task, cluster, goal, use);
    planning->sizes = goal->sizes;
    if (!planning->planned)
        return NULL;
    const struct disk_cost *disks = goal_concerns_disks(goal) ? task_plan_disks(task, planning) : NULL;
    if (goal_concerns_disks(goal) && !disks)
        return NULL;
    warn_of_plan(task, planning, use);
    if (goal->sizes)
        judge_balance(task->arena, planning);
    struct plan_cost_input input = {.cluster = planning->cluster,
                                    .moves_ended = true,
                                    .plan = &planning->planned->plan,
                                    .sizes = goal->sizes,
                                    .topics = goal->topics,
                                    .brokers = goal->repair ? (struct broker_list){0} : planning->planned->brokers,
                                    .pacing = &task->order.pacing,
                                    .guards = &task->order.guards,
                                    .capacities = &task->order.guards.capacities};
    planning->plan_cost = plan_cost_of(task->arena, &input);
    planning->plan_cost.disks = disks;
    planning->plan_cost.failover = planning->planned->failover;
    note_unremembered(task, planning, use);
    return plan_fits_capacity(task, &input, goal->balance == BALANCE_LOAD) ? planning : NULL;
}
