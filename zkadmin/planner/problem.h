/* A cluster and a goal, checked and turned into a layout; and the way from a solved layout back to a plan. */
#pragma once
#include "planner/subject.h"

bool problem_pose(struct problem *problem, struct error *err); /* needs the first three fields */

/* These take the solved layout. */
bool problem_keeps_brokers(const struct problem *problem, int row); /* so that at most their order changes */
bool problem_keeps_order(const struct problem *problem, int row);   /* a new order would do harm, or would wait */
/* A row of one place, whose homes are the brokers that may lead. It is pinned if its leader must stay. */
struct row problem_leader_choices(struct arena *arena, const struct problem *problem, int row);
/* Each row's leader, or NOWHERE if none of its brokers may lead. */
broker_index *problem_choose_leaders(const struct problem *problem);
/* For a goal by load, in place of the steps after fill_rows and of problem_choose_leaders. `ends_even` says whether all
 * bands are met. NULL, with `err` set, if the goal cannot be reached within --max-bytes. */
const broker_index *balance_load(struct problem *problem, struct planned *planned, bool *ends_even, struct error *err);
struct plan problem_plan(struct arena *arena, const struct problem *problem, const broker_index *leaders);
