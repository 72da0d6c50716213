/* What `rebalance` would do with the settings of `check`: skew is judged by that, so the two cannot disagree. */
#pragma once
#include "check/inputs.h"
#include "ops/task/task.h"
#include "planner/goal.h"

/* False only for a fault in the operator's files. Whatever else keeps it from judging is noted in `checkup`. */
bool check_balance(struct task *task, struct goal *goal, struct checkup *checkup);
