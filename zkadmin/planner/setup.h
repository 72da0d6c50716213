/* Checks a goal against a cluster, and turns both into the problem that the planners solve. */
#pragma once
#include "planner/problem.h"

/* Needs the first three fields. The rows then hold only what is pinned. */
bool problem_init(struct problem *problem, struct error *err);
/* Completes the rows, and mends as many racks as --max-copies allows. */
void problem_fill(struct arena *arena, struct problem *problem);
