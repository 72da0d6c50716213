#include "ops/plan/within_room.h"

#include "check/preflight/disk_space_rules.h"
#include "model/bounds.h"

enum { TRIES_WITH_LESS = 4 }; /* each with half as much; then a broker that still lacks room gets nothing */

/* The run is judged at its throttle, and the plan alone without. */
static struct disk_forecast forecast_of(struct task *task, const struct cluster *cluster, const struct goal *goal,
                                        const struct plan *plan)
{
    struct cluster seen = *cluster;
    seen.view = goal->sizes->from_brokers ? goal->sizes->view : NULL;
    struct preflight preflight = {
        .scope = IN_CAPACITY, .cluster = &seen, .plan = plan, .sizes = goal->sizes, .guards = task->order.guards};
    struct disk_forecast forecast = preflight_disk_forecast(task->arena, &preflight);
    const struct pacing *pacing = &task->order.pacing;
    preflight.throttle = pacing->throttle_high ? pacing->throttle_high : pacing->throttle;
    return forecast.copies.count > 0 ? forecast : preflight_disk_forecast(task->arena, &preflight);
}

/* False if a broker has got more than its limit: then the goal forces that. */
static bool lower_limits(struct arena *arena, struct goal *goal, const struct disk_forecast *forecast, int tries)
{
    bool lowered = false;
    VEC_EACH (target, &forecast->targets) {
        int64_t misfit = -1, planned = plan_cost_broker(&forecast->cost, target->id)->bytes_in;
        VEC_EACH (copy, &forecast->copies)
            misfit = copy->broker == target->id ? most(misfit, copy->arrival.bytes) : misfit;
        if (misfit < 0)
            continue;
        int64_t too_much = most(most(misfit, 1), target->peak - fill_limit(target->capacity));
        int64_t bytes = tries < TRIES_WITH_LESS ? most(0, planned - too_much) >> tries : 0;
        struct broker_capacity *limit = goal_copy_limit(goal, target->id);
        if (limit && (limit->bytes == 0 || planned > limit->bytes))
            return false;
        if (limit)
            limit->bytes = bytes;
        else
            VEC_PUSH(arena, &goal->copy_limits, (struct broker_capacity){target->id, bytes});
        lowered = true;
    }
    return lowered;
}

static bool knows_a_capacity(const struct cluster *cluster, const struct goal *goal)
{
    VEC_EACH (broker, &cluster->brokers)
        if (capacity_of(&goal->guards.capacities, goal->sizes->view, broker->id) > 0)
            return true;
    return false;
}

struct planned *solve_within_room(struct task *task, struct cluster *cluster, struct goal goal, enum plan_use use)
{
    struct planned *first = planning_solve(task->arena, task->source, cluster, &goal, use, task->err);
    if (goal.balance != BALANCE_LOAD || !knows_a_capacity(cluster, &goal))
        return first;
    struct planned *planned = first;
    for (int tries = 0; planned; tries++) {
        struct disk_forecast forecast = forecast_of(task, cluster, &goal, &planned->plan);
        if (forecast.copies.count == 0)
            return planned;
        if (!lower_limits(task->arena, &goal, &forecast, tries))
            return first;
        planned = planning_solve(task->arena, task->source, cluster, &goal, use, task->err);
    }
    return NULL;
}
