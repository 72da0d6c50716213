/* The part of a goal that is about single disks, which is settled before the plan between brokers. */
#pragma once
#include "ops/plan/solve.h"
#include "ops/task/task.h"

/* planning_solve, after checking the brokers and directories that `goal` names, and choosing what leaves a full or a
 * drained disk. It spells `goal->drain_dirs` as the brokers do. task_plan_disks then completes the plan. */
struct planned *solve_around_disks(struct task *task, struct cluster *cluster, struct goal *goal, enum plan_use use);
