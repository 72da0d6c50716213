/* Ending the hold that a restore put on the retention of topics. */
#pragma once
#include "model/holds.h"
#include "ops/task/task.h"

/* For the chosen topics. Each of `ended` has the keys that were still held, which may be none. */
bool end_hold(struct task *task, struct holds *ended);
