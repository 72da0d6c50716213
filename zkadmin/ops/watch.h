/* `watch`: follows moves until they end, whoever started them. */
#pragma once
#include "ops/task/task.h"
#include "watcher/follow.h"

bool watch_moves(struct task *task, const struct plan *plan, struct followed *followed); /* NULL for all in flight */
