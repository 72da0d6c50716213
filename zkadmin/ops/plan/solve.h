/* Planning on a cluster that is read as far as the plan needs. */
#pragma once
#include "planner/planner.h"
#include "store/source.h"

/* To show a plan that is carried out later, no more states are read than this: `execute` reads and judges them. */
enum { MOST_STATES_FOR_LATER = 2000 };

enum plan_use { PLAN_FOR_LATER, PLAN_FOR_NOW };

/* plan_moves, after adding to `cluster` the configs and states that it needs. */
struct planned *planning_solve(struct arena *arena, const struct source *source, struct cluster *cluster,
                               const struct goal *goal, enum plan_use use, struct error *err);
