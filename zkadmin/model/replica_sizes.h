/* The size of one replica. Replicas of a partition differ, since each broker deletes and compacts in its own time.
 * Each gives SIZE_UNKNOWN just where sizes_find does. `sizes` may be NULL. With no state loaded, all replicas count
 * as in sync. Look-ups in the order of the partitions are the quickest. */
#pragma once
#include "model/cluster.h"
#include "model/sizes.h"

/* What a new replica copies: its leader's log, or the largest one if the leader's size is not known. */
int64_t new_replica_bytes(const struct sizes *sizes, const char *topic, const struct partition *partition);
/* What the partition takes on that broker. One that does not hold it yet, or is catching up, gets a new replica's. */
int64_t replica_bytes_on(const struct sizes *sizes, const char *topic, const struct partition *partition,
                         broker_id broker);
