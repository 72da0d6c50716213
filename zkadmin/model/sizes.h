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
    int64_t bytes;               /* of its leader, else of its largest replica; see model/replica_sizes.h for each */
    int64_t bytes_in, bytes_out; /* produced and consumed per second; 0 where they are not known */
    bool lacks_bytes_in, lacks_bytes_out; /* though others have them. Ask size_knows_bytes_in and _out */
    bool replicas_differ;                 /* in size; else `bytes` is that of each */
    enum log_trend trend;
};

enum bytes_out_origin {
    BYTES_OUT_UNTOLD,
    BYTES_OUT_GROUPS,     /* the produce rate times the consumer groups that read */
    BYTES_OUT_MONITORING, /* --traffic */
};

/* How the rates came about. All zero if a file does not say. logs/rate_origin.h puts it in words. */
struct rate_origin {
    int64_t taken_ms;       /* since 1970 */
    int64_t history_ms;     /* the period of the mean; 0 if all produce rates were measured live */
    size_t shorter_logs;    /* partitions whose mean covers less, */
    int64_t shortest_ms;    /* down to this */
    size_t live_partitions; /* those that were measured live, */
    int64_t live_ms;        /* for this long */
    size_t quiet_compacted; /* partitions whose mean may be too low: no message came to be measured */
    enum bytes_out_origin bytes_out;
    size_t groups;     /* that count as readers */
    bool lacks_groups; /* some could not be read */
};

struct cluster_view;

struct sizes {
    VEC_FIELDS(struct partition_size);
    bool has_bytes_in, has_bytes_out; /* of some partitions at least */
    struct rate_origin origin;
    bool from_brokers;               /* just now, and not from a file */
    const struct cluster_view *view; /* the disks, and which replica lies on which; may be NULL */
};

/* A rate that is not known is not zero. `size` may be NULL. */
static inline bool size_knows_bytes_in(const struct sizes *sizes, const struct partition_size *size)
{
    return size && sizes->has_bytes_in && !size->lacks_bytes_in;
}

static inline bool size_knows_bytes_out(const struct sizes *sizes, const struct partition_size *size)
{
    return size && sizes->has_bytes_out && !size->lacks_bytes_out;
}

void size_raise_to(struct partition_size *size, const struct partition_size *other); /* each figure to the larger */
/* Sorts, and keeps the largest entry of each partition: a replica that is catching up grows to that. */
void sizes_settle(struct sizes *sizes);
int64_t sizes_find(const struct sizes *sizes, const char *topic, int32_t partition); /* `sizes` may be NULL */
const struct partition_size *sizes_entry(const struct sizes *sizes, const char *topic, int32_t partition); /* or NULL */
