/* The planner for the log directories of each broker. `goal->view` is whole, and `goal->sizes` is set. */
#pragma once
#include "planner/goal.h"

/* Before the plan between brokers: for each nearly full disk that the goal evens, adds to `goal->off_disks` what brings
 * it down within its broker. These get the first of --max-bytes. Gives their bytes. */
int64_t plan_relief(struct arena *arena, const struct cluster *cluster, struct goal *goal);
/* After it: adds directories to the moves of `planned`, and moves for the partitions that change nothing else. Gives a
 * sentence for each broker whose disks stay outside their bands, with the cause. */
struct names plan_disks(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                        struct planned *planned);
/* Whether evening its disks alone would leave none of them nearly full. */
bool evening_relieves_broker(const struct cluster *cluster, const struct goal *goal, broker_id id);
