/* The end that all jobs which move partitions share: drive the run, or make its dry run, and judge what has come of it.
 * Each of these gives the exit code, and fills the outcome. */
#pragma once
#include "executor/executor.h"
#include "ops/run/goal.h"
#include "ops/run/outcome.h"

struct driver {
    struct task *task;
    struct run_outcome *outcome;
    const struct planned_goal *planned; /* NULL unless this process made the plan */
    /* Set by drive_run if the run paused because its batch would fill a disk. See cancel_if_disk_fills. */
    const char *run_to_cancel, *why_cancel;
};

/* Asks "ACTION on the cluster X at Y (PHASES)?" */
bool confirm_run(struct task *task, const struct cluster *cluster, const char *action, bool names_phases);

/* `start` is what became of run_begin or run_seize. */
enum error_kind drive_run(struct driver *driver, enum commit start, const struct run_head *head,
                          const struct run_body *body);
enum error_kind drive_dry_run(struct driver *driver, struct run run, const struct run_head *head,
                              const struct run_body *body);

enum error_kind end_with_dry_run(struct driver *driver, const struct dry_run *dry_run);
enum error_kind end_with_nothing_to_do(struct driver *driver, const char *why);
/* The same, unless `goal` does not hold. `plan` is that of the run which had it. */
enum error_kind end_with_goal_judged(struct driver *driver, const struct run_goal *goal, const struct plan *plan,
                                     const char *why);
