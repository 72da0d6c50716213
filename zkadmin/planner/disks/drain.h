/* Where the replicas of a drained log directory go: to the other disks of their broker, or else to other brokers. */
#pragma once
#include "planner/goal.h"

/* Adds them to `goal->off_disks`, and closes the directories in the goal's views, so that they count as no room. Each
 * of `goal->drain_dirs` is in `goal->view`, under that very path. False if the answer depends on the size of a disk
 * that is not known. */
bool plan_drained_dirs(struct arena *arena, const struct cluster *cluster, struct goal *goal, struct error *err);
