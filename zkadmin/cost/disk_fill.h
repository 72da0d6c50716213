/* How full a broker's disks are, for display. */
#pragma once
#include "model/capacity.h"

struct disk_fill {
    int64_t used, capacity; /* the capacity is 0 if it is not known */
};

/* `held` against the operator's figure; else what the broker tells of its file systems, which counts other files too.
 * Either pointer may be NULL. */
struct disk_fill broker_fill(const struct capacities *given, const struct cluster_view *view, broker_id id,
                             int64_t held);
struct disk_fill dir_fill(const struct log_dir *dir);
