/* The planner by load. */
#pragma once
#include "balance/balance.h"
#include "planner/goal.h"

/* The rules by which the result of a goal is judged. `brokers` are those of its plan, or empty for all that are live.
 */
static inline struct balance_rules goal_balance_rules(const struct cluster *cluster, const struct goal *goal,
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
