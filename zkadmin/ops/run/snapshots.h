/* The snapshots that are saved before and after each run. */
#pragma once
#include "ops/task/task.h"

/* Gives its path, or NULL. If `err` is NULL, a failure is only a warning. `moment` is "before" or "after". */
const char *save_run_snapshot(struct task *task, const char *moment, const char *run_id, struct error *err);
const char *state_dir_of(const struct task *task); /* where they go; it may not exist. NULL if there is no place */
