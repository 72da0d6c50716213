/* A cluster and a goal, checked and turned into a layout; and the way from a solved layout back to a plan. */
#pragma once
#include "planner/subject.h"

bool problem_pose(struct problem *problem, struct error *err); /* needs the first three fields */

/* These take the solved layout. */
bool problem_keeps_brokers(const struct problem *problem, int row); /* so that at most their order changes */
/* Each row's leader, or NOWHERE if none of its brokers may lead. */
broker_index *problem_choose_leaders(const struct problem *problem);
struct plan problem_plan(struct arena *arena, const struct problem *problem, const broker_index *leaders);
