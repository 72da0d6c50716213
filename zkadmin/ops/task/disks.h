/* Log directories, for the jobs that make, read or carry out a plan. */
#pragma once
#include "check/inputs.h"
#include "cost/disk_cost.h"
#include "ops/task/task.h"
#include "report/plans/planning.h"

bool view_shows_disks(const struct cluster_view *view); /* of any broker; it may be NULL */
/* For a goal that concerns disks: adds directories to the plan. Gives what that costs, or NULL with an error. */
const struct disk_cost *task_plan_disks(struct task *task, const struct planning *planning);
/* NULL if the plan names no directory, or `view` is NULL. */
const struct disk_cost *task_disk_cost(struct task *task, const struct cluster *cluster,
                                       const struct cluster_view *view, const struct plan *plan,
                                       const struct sizes *sizes);
/* The same for a plan that is only compared: it warns of directories that cannot be compared or used. */
const struct disk_cost *task_compare_disks(struct task *task, const struct cluster *cluster,
                                           const struct cluster_view *told, const struct plan *plan,
                                           const struct sizes *sizes);
/* If the plan names directories: sets `cluster->view`, and requires each live broker in question to tell its own. */
bool task_ask_for_dirs(struct task *task, struct cluster *cluster, const struct plan *plan);
/* Where it decides whether the plan fits: finds out which brokers may not be told the directory of a new replica, and
 * notes that in the view of the preflight's cluster. */
void task_try_dir_choice(struct task *task, const struct preflight *preflight);
