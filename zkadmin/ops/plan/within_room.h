/* A plan by load that the disk guard accepts. The planner knows the room of a whole broker as it is now. The guard also
 * knows its single disks, and what producers add while the copies are made. */
#pragma once
#include "ops/plan/solve.h"
#include "ops/task/task.h"

/* As planning_solve. Where the guard would refuse, it plans again with less for those brokers; if that does not help,
 * because the goal forces the copies, it gives the first plan. */
struct planned *solve_within_room(struct task *task, struct cluster *cluster, struct goal goal, enum plan_use use);
