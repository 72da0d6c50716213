/* The latest run, and the one that the operator names. */
#pragma once
#include "ops/task/task.h"

struct run *load_latest_run(struct task *task); /* with its body if it is open or has failed */
/* `name` is an id, or "last". */
const struct run_head *find_recorded_run(struct task *task, const struct run *latest, const char *name);
/* The run that `cancel` ended, or `cancel` itself if it ended none. */
const struct run_head *run_ended_by_cancel(struct task *task, const struct run *latest, const struct run_head *cancel);
