/* How large partitions are, which ZooKeeper does not know: it comes from the brokers or from a file. */
#pragma once
#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

enum { SIZE_UNKNOWN = -1 };
/* Bytes per second: more than any network carries, and small enough to add up over a million partitions. */
#define RATE_LIMIT INT64_C(1000000000000)

/* What becomes of the bytes that are produced. */
enum log_trend {
    LOG_TRIMMED, /* retention deletes as many from time to time; also if this is not known */
    LOG_GROWS,   /* nothing has been deleted yet */
    LOG_LEVEL,   /* it was seen to lose as much as it gains */
};

struct partition_size {
    const char *topic;
    int32_t partition;
    int64_t bytes;
    int64_t bytes_in, bytes_out; /* produced and consumed per second; 0 where they are not known */
    bool lacks_bytes_in;         /* though others have it: no leader of this one answered */
    enum log_trend trend;
};

struct cluster_view;

struct sizes {
    VEC_FIELDS(struct partition_size);
    bool has_bytes_in, has_bytes_out;
    bool from_brokers;               /* just now, and not from a file */
    const struct cluster_view *view; /* the disks, and which replica lies on which; may be NULL */
};

void size_raise_to(struct partition_size *size, const struct partition_size *other); /* each figure to the larger */
/* Sorts, and keeps the largest entry of each partition: a replica that is catching up grows to that. */
void sizes_settle(struct sizes *sizes);
int64_t sizes_find(const struct sizes *sizes, const char *topic, int32_t partition); /* `sizes` may be NULL */
const struct partition_size *sizes_entry(const struct sizes *sizes, const char *topic, int32_t partition); /* or NULL */
