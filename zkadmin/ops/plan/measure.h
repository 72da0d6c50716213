/* What the planner needs to know of sizes, traffic and failed disks. `plan`, `rebalance` and `check` learn it alike. */
#pragma once
#include "ops/task/task.h"
#include "planner/goal.h"

/* The view to trust for failed disks: a file may be old, so the brokers' own word comes first. Each may be NULL. */
const struct cluster_view *view_of_disks(const struct cluster_view *live, const struct sizes *sizes);
/* Completes `goal`, as far as these are known. `*live` is what the brokers have told, or NULL; a new answer replaces
 * it. */
bool measure_for_goal(struct task *task, const struct cluster *cluster, struct goal *goal,
                      const struct cluster_view **live);
