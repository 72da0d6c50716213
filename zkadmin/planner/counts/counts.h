/* The planner by counts: even numbers of replicas and of leaders, as a min-cost flow. */
#pragma once
#include "planner/problem.h"

/* Solves the problem's layout, and gives each row's leader, or NOWHERE if none of its brokers may lead. `uneven` says
 * whether even counts were the goal and are not reached, though neither racks nor a limit explain that. */
const broker_index *solve_by_counts(struct problem *problem, struct planned *planned, bool *uneven);
