#include "planner/goal.h"

bool goal_covers(const struct goal *goal, const struct topic *topic)
{
    return !topic->deleting && (!goal->topics || names_contain(goal->topics, topic->name));
}

const struct replacement *goal_replacement(const struct goal *goal, broker_id old_id)
{
    VEC_EACH (replacement, &goal->replacements)
        if (replacement->old_id == old_id)
            return replacement;
    return NULL;
}

struct broker_capacity *goal_copy_limit(const struct goal *goal, broker_id id)
{
    VEC_EACH (limit, &goal->copy_limits)
        if (limit->id == id)
            return limit;
    return NULL;
}

bool goal_retires(const struct goal *goal, broker_id id)
{
    return brokers_contain(goal->drain, id) || goal_replacement(goal, id);
}

bool goal_keeps_replicas(const struct goal *goal)
{
    return goal->drain.count + goal->drain_dirs.count + goal->disks_of.count > 0 || goal->replacements.count > 0 ||
           goal->repair || goal_copies_nothing(goal);
}

bool goal_confines_replicas(const struct goal *goal)
{
    return goal->brokers.count > 0 && !goal->repair && !goal_copies_nothing(goal);
}

bool goal_copies_nothing(const struct goal *goal)
{
    return goal->leaders_only || (goal_demotes(goal) && goal->drain.count + goal->drain_dirs.count == 0 &&
                                  goal->replacements.count == 0 && goal->replication_factor == 0);
}

struct balance_rules goal_balance_rules(const struct cluster *cluster, const struct goal *goal,
                                        struct broker_list brokers)
{
    return (struct balance_rules){.cluster = cluster,
                                  .sizes = goal->sizes,
                                  .topics = goal->topics,
                                  .brokers = brokers,
                                  .spare = goal->spare,
                                  .demoted = goal->demote,
                                  .capacities = &goal->guards.capacities,
                                  .tolerance = goal->tolerance,
                                  .ignore_racks = goal->ignore_racks,
                                  .even_topics = goal->even_topics};
}
