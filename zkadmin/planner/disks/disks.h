/* The planner for the log directories of each broker. It runs after the plan between brokers. */
#pragma once
#include "planner/goal.h"

/* Adds directories to the moves of `planned`, and moves for the partitions that change nothing else. `view` is whole,
 * and `goal->sizes` is set. Gives a sentence for each broker whose disks stay outside their bands, with the cause. */
struct names plan_disks(struct arena *arena, const struct cluster *cluster, const struct cluster_view *view,
                        const struct goal *goal, struct planned *planned);
