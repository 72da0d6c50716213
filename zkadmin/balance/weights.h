/* What a partition weighs on the brokers that hold it, in each measure of load. */
#pragma once
#include "model/cluster.h"
#include "model/sizes.h"

/* Where bands conflict, the earlier one wins. */
enum measure { MEASURE_BYTES, MEASURE_BYTES_IN, MEASURE_LED, MEASURE_REPLICAS, MEASURE_LEADERS, MEASURES };

/* What one partition adds to a broker that leads it. A follower adds the same, but for the measures of leaders. */
struct weight {
    double of[MEASURES];
};

/* The partitions that hold messages and lack a rate which others have. */
struct rate_gap {
    size_t partitions;
    struct partition_ref first;
    bool is_bridged; /* they are few, and each counts as the mean of its topic. Else the rate is left out for all */
};

/* Which rates count. */
struct weighing {
    const struct sizes *sizes; /* a partition that they lack counts as empty */
    bool bytes_in, bytes_out;
    struct rate_gap gap_in, gap_out;
};

static inline bool measure_is_of_leaders(enum measure measure)
{
    return measure == MEASURE_LED || measure == MEASURE_LEADERS;
}

bool measure_is_rate(enum measure measure, const struct sizes *sizes);

/* The sizes and the cluster are sorted alike. `next` starts at 0, and makes look-ups in that order quick. */
const struct partition_size *sizes_walk(const struct sizes *sizes, size_t *next, const char *topic, int32_t partition);

struct weighing weighing_of(const struct cluster *cluster, const struct sizes *sizes);
/* Of a partition with so many replicas; `entry` may be NULL. Its leader sends to the consumers and to each follower. */
struct weight weight_of(const struct weighing *weighing, const struct partition_size *entry, size_t replicas);

/* Whether it matters much who leads the partition and who is in sync. A file does not say which size is the
 * leader's, so there any difference does. */
bool replica_sizes_are_far_apart(const struct sizes *sizes, const struct partition_size *entry,
                                 const struct partition *partition);
