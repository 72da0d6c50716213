/* `execute --expect`: the plan runs only from the starting point that was reviewed. */
#pragma once
#include "ops/task/task.h"

struct expectation;

const struct expectation *expectation_read(struct task *task, const char *path, const struct plan *plan);
/* These are true if `expected` is NULL. The second is for a run of the same plan that has begun already. */
bool expectation_holds(struct task *task, const struct expectation *expected, const struct cluster *cluster,
                       const struct plan *plan);
bool expectation_held(struct task *task, const struct expectation *expected, const struct run *run);
