/* How large partitions are, which ZooKeeper does not know: it comes from a file. */
#pragma once
#include "base/vec.h"

#include <stdint.h>

enum { SIZE_UNKNOWN = -1 };

struct partition_size {
    const char *topic;
    int32_t partition;
    int64_t bytes;
};

struct sizes {
    VEC_FIELDS(struct partition_size);
};

/* Sorts, and keeps the largest entry of each partition: a replica that is catching up grows to that. */
void sizes_settle(struct sizes *sizes);
int64_t sizes_find(const struct sizes *sizes, const char *topic, int32_t partition); /* `sizes` may be NULL */
