/* What a goal asks of one partition, and what can stand in the way of that. */
#pragma once
#include "planner/problem.h"

/* Whether the partition must change for the goal to hold, whatever the balance. */
bool partition_misses_goal(const struct problem *p, const struct partition_info *info);
/* Why the partition must stay as it is, or OBSTACLE_NONE. */
enum obstacle find_obstacle(const struct problem *p, const struct partition_info *info);
/* Why a demoted broker stays its leader, though it has other replicas. */
enum obstacle demotion_obstacle(const struct problem *p, const struct partition_info *info);
size_t factor_after_plan(const struct problem *p, const struct partition_info *info); /* after the plan */

bool replica_is_lost(const struct problem *p, const struct partition_info *info, broker_id id); /* on a failed disk */

/* These take a partition whose state is not loaded to be in sync, and led by its first replica. */
bool replica_lags(const struct problem *p, const struct partition_info *info, broker_id id);
bool replicas_are_in_sync(const struct problem *p, const struct partition_info *info);
bool has_demoted_leader(const struct problem *p, const struct partition_info *info);
bool reorder_would_wait(const struct problem *p, const struct partition_info *info);

/* False, with `err` set, if the obstacles leave nothing that is worth planning. */
bool obstacles_allow_a_plan(const struct problem *p, struct error *err);
