/* `plan`, and the first half of `rebalance`: from a goal to a plan and what it costs. */
#pragma once
#include "ops/plan/solve.h"
#include "ops/task/task.h"
#include "report/plans/planning.h"

/* Refuses while a run is open, and a plan whose peak passes --capacity. It adds the topics and sizes to the goal. */
const struct planning *make_plan(struct task *task, const struct goal *wanted, enum plan_use use);
/* Shows the findings and gives false if the plan of `input` would take a broker past --capacity. */
bool plan_fits_capacity(struct task *task, const struct plan_cost_input *input, bool is_by_load);
