/* What a plan leaves undone, though the operator may think it done. */
#pragma once
#include "ops/plan/solve.h"
#include "ops/task/task.h"
#include "report/plans/planning.h"

void warn_of_plan(struct task *task, const struct planning *planning, enum plan_use use);
