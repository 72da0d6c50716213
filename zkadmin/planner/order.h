/* From a solved layout to a plan: which replicas may lead, and the order of each list. */
#pragma once
#include "planner/problem.h"

bool problem_keeps_order(const struct problem *problem, int row); /* a new order would do harm, or would wait */
/* A row of one place, whose homes are the brokers that may lead. It is pinned if its leader must stay. */
struct row problem_leader_choices(struct arena *arena, const struct problem *problem, int row);
/* A partition whose replicas and leader stay is not in the plan. */
struct plan problem_plan(struct arena *arena, const struct problem *problem, const broker_index *leaders);
void bring_to_front(broker_id *list, size_t position); /* the others keep their order */
