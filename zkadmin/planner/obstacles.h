/* What a goal asks of one partition, and what can stand in the way of that. */
#pragma once
#include "planner/subject.h"

/* Whether the partition must change for the goal to hold, whatever the balance. */
bool subject_misses_goal(const struct problem *p, const struct subject *subject);
/* Why the partition must stay as it is, or OBSTACLE_NONE. */
enum obstacle subject_obstacle(const struct problem *p, const struct subject *subject);
/* Why a demoted broker stays its leader, though it has other replicas. */
enum obstacle demotion_obstacle(const struct problem *p, const struct subject *subject);
size_t subject_factor(const struct problem *p, const struct subject *subject); /* after the plan */

bool replica_is_lost(const struct problem *p, const struct subject *subject, broker_id id); /* on a failed disk */

/* These take a partition whose state is not loaded to be in sync, and led by its first replica. */
bool replica_lags(const struct problem *p, const struct subject *subject, broker_id id);
bool subject_is_in_sync(const struct problem *p, const struct subject *subject);
bool subject_has_demoted_leader(const struct problem *p, const struct subject *subject);
bool reorder_would_wait(const struct problem *p, const struct subject *subject);

/* False, with `err` set, if the obstacles leave nothing that is worth planning. */
bool obstacles_allow_a_plan(const struct problem *p, struct error *err);
