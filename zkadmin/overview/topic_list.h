/* All topics in numbers, as `describe --by topic` gives them. */
#pragma once
#include "model/run.h"
#include "model/sizes.h"
#include "model/topic_settings.h"
#include "overview/amount.h"

struct topic_row {
    const struct topic *topic;
    const struct topic_settings *settings;
    size_t fewest_replicas, most_replicas; /* of its partitions; a move does not count */
    struct amount bytes, replicated_bytes; /* of one replica of each partition; of all */
    struct amount bytes_in, bytes_out;     /* per second */
};

struct topic_list {
    VEC_FIELDS(struct topic_row); /* the largest first */
    const struct cluster *cluster;
    const struct sizes *sizes; /* or NULL */
};

/* The cluster needs its configs. `run` and `sizes` may be NULL. */
struct topic_list topic_list_of(struct arena *arena, const struct cluster *cluster, const struct run *run,
                                const struct sizes *sizes);
