#include "planner/planner.h"

#include "cost/plan_cost.h"
#include "planner/counts/counts.h"
#include "planner/followers.h"
#include "planner/load/load.h"
#include "planner/obstacles.h"
#include "planner/order.h"
#include "planner/setup.h"

bool goal_needs_state(const struct goal *goal, const struct partition *partition)
{
    VEC_EACH (id, &goal->demote)
        if (brokers_contain(partition->replicas, *id))
            return true;
    return false;
}

bool move_relies_on_leader(const struct goal *goal, const struct partition *partition, const struct move *move)
{
    if (!brokers_contain_all(partition->replicas, move->target))
        return goal->guards.copy_within_racks;
    return partition->replicas.count == move->target.count &&
           brokers_first(partition->replicas) == brokers_first(move->target);
}

static void leave_out(struct arena *arena, const struct problem *p, struct planned *planned,
                      const struct partition_info *info, enum obstacle obstacle, bool spoils_balance)
{
    bool misses_goal = partition_misses_goal(p, info);
    if (!misses_goal && goal_keeps_replicas(p->goal) && !p->goal->leaders_only)
        return;
    VEC_PUSH(arena, &planned->left_out,
             (struct left_out){info->topic->name, info->partition, obstacle, misses_goal || spoils_balance});
    planned->racks_force_skew &= !spoils_balance;
}

/* Only now is it known which partitions keep a demoted leader. */
static void list_what_is_left(struct arena *arena, const struct problem *p, bool uneven, struct planned *planned)
{
    for (const struct partition_info *info = p->partitions; info < p->partitions + p->layout.row_count; info++) {
        struct move name = {.topic = info->topic->name, .partition = info->partition->id};
        const struct move *move = p->goal->demote.count ? plan_find(&planned->plan, name.topic, name.partition) : NULL;
        if (info->obstacle == OBSTACLE_NOT_CHOSEN)
            continue;
        if (info->obstacle != OBSTACLE_NONE)
            leave_out(arena, p, planned, info, info->obstacle, uneven || info->obstacle == OBSTACLE_ILLEGAL_REPLICAS);
        else if (brokers_contain_all(p->goal->demote, move ? move->target : info->replicas))
            VEC_PUSH(arena, &planned->undemoted, name);
        else if (p->goal->demote.count > 0 && !move && partition_misses_goal(p, info))
            leave_out(arena, p, planned, info, demotion_obstacle(p, info), false);
    }
    VEC_EACH (info, &p->constrained)
        leave_out(arena, p, planned, info, OBSTACLE_CONSTRAINTS, false);
}

static struct planned *solve(struct arena *arena, struct problem *p, struct error *err)
{
    struct planned *planned = ARENA_NEW(arena, struct planned, 1);
    bool uneven = false;
    const broker_index *leaders = p->goal->balance == BALANCE_LOAD ? solve_by_load(p, planned, &uneven, err)
                                                                   : solve_by_counts(p, planned, &uneven);
    if (!leaders)
        return NULL;
    planned->plan = problem_plan(arena, p, leaders);
    planned->brokers = brokers_copy(arena, p->targets.open);
    list_what_is_left(arena, p, uneven, planned);
    order_followers(arena, p, planned);
    return planned;
}

static struct planned *plan_once(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                                 struct error *err)
{
    struct problem problem = {.arena = arena_new(), .cluster = cluster, .goal = goal};
    struct planned *planned = problem_init(&problem, err) ? solve(arena, &problem, err) : NULL;
    arena_free(problem.arena);
    return planned;
}

static int64_t across_racks(const struct cluster *cluster, const struct goal *goal, const struct planned *planned)
{
    return least_across_racks(&(struct plan_cost_input){cluster, &planned->plan, .sizes = goal->sizes,
                                                        .topics = goal->topics, .moves_ended = true,
                                                        .guards = &goal->guards});
}

/* A search for copies within racks can end worse than the plain one: by counts it weighs no bytes, by load it is not
 * exact, and neither foresees the leaders that a drain hands over. In a tie, the plain one is as good in all else. */
struct planned *plan_moves(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                           struct error *err)
{
    struct planned *planned = plan_once(arena, cluster, goal, err);
    int64_t across =
        planned && goal->guards.copy_within_racks && !goal->ignore_racks ? across_racks(cluster, goal, planned) : 0;
    if (across == 0)
        return planned;
    struct goal plain_goal = *goal;
    plain_goal.guards.copy_within_racks = false;
    struct planned *plain = plan_once(arena, cluster, &plain_goal, &(struct error){0});
    return plain && across_racks(cluster, goal, plain) <= across ? plain : planned;
}
