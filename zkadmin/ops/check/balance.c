#include "ops/check/balance.h"

#include "check/health/health.h"
#include "model/paths.h"
#include "ops/plan/measure.h"
#include "planner/maintenance.h"
#include "planner/planner.h"

enum { LEAST_LOAD_SKEW = 10 }; /* percent: wider than the planner's bands, since traffic never stands still */

/* A broker that does not answer must not hide an outage. */
static bool measure_load(struct task *task, struct goal *goal, struct checkup *checkup)
{
    const struct cluster_view *live = checkup->cluster->view;
    if (measure_for_goal(task, checkup->cluster, goal, &live))
        return true;
    if (task->err->kind != ERR_INPUT) {
        checkup->plan_refusal = arena_strdup(task->arena, task->err->message);
        checkup->lacks_load = true;
        *task->err = (struct error){0};
    }
    return false;
}

static void judge_load(struct arena *arena, const struct goal *goal, const struct planned *planned,
                       struct checkup *checkup)
{
    struct balance_rules rules = goal_balance_rules(checkup->cluster, goal, planned->brokers);
    rules.tolerance = goal->tolerance > LEAST_LOAD_SKEW ? goal->tolerance : LEAST_LOAD_SKEW;
    struct load_skew *load = ARENA_NEW(arena, struct load_skew, 1);
    *load = (struct load_skew){balance_judge(arena, &rules, NULL), balance_judge(arena, &rules, &planned->plan)};
    checkup->load = load;
}

/* The planner refuses some clusters, such as one with a broker down or racks half set. */
bool check_balance(struct task *task, struct goal *goal, struct checkup *checkup)
{
    checkup->by_load = goal->balance == BALANCE_LOAD;
    if (!checkup_measures_skew(task->arena, checkup))
        return true;
    struct error refusal;
    if (cluster_unreadable(checkup->cluster, PATH_MAINTENANCE)) {
        checkup->plan_refusal = "it is not known which brokers are drained or demoted";
        return true;
    }
    if (!goal_heed_maintenance(task->arena, checkup->cluster, goal, &refusal)) {
        checkup->plan_refusal = arena_strdup(task->arena, refusal.message);
        return true;
    }
    checkup->spare = goal->spare;
    goal->sizes = checkup->sizes;
    goal->view = view_of_disks(checkup->cluster->view, checkup->sizes);
    if (checkup->by_load && !goal->sizes && !measure_load(task, goal, checkup))
        return checkup->lacks_load;
    const struct planned *planned = plan_moves(task->arena, checkup->cluster, goal, &refusal);
    if (!planned) {
        checkup->plan_refusal = arena_strdup(task->arena, refusal.message);
        return true;
    }
    checkup->balancing_plan = &planned->plan;
    if (checkup->by_load)
        judge_load(task->arena, goal, planned, checkup);
    return true;
}
