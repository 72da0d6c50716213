/* `execute` and `rebalance`: check a plan, show what it costs, ask, record the way back, and drive the run. */
#pragma once
#include "ops/run/expectation.h"
#include "ops/run/outcome.h"
#include "planner/goal.h"

/* The plan of an open run continues that run. `expected` may be NULL. */
enum error_kind execute_plan(struct task *task, const struct plan *plan, const struct expectation *expected,
                             struct run_outcome *outcome);
/* Makes the plan first. */
enum error_kind rebalance(struct task *task, const struct goal *goal, struct run_outcome *outcome);
