/* How fast partitions are written to, in bytes as stored, from two views that have VIEW_OFFSETS. */
#pragma once
#include "model/view.h"

enum rate_basis {
    RATE_FROM_GROWTH,  /* exact: nothing was deleted */
    RATE_FROM_OFFSETS, /* new offsets times the mean size of a message: right while that size is steady */
    RATE_COMPACTED,    /* may be far too low, since the cleaner removes bytes and leaves no trace in the offsets */
    RATE_FROM_HISTORY, /* the mean of a longer time, by logs/mean_rates.h */
    RATE_UNKNOWN,      /* of a tiered log that was never seen to only grow: its size does not tell that of a message */
};

struct produce_rate {
    const char *topic;
    int32_t partition;
    enum rate_basis basis;
    int64_t bytes_per_second;
    double bytes_per_offset; /* as seen when the log last grew with nothing deleted; 0 if it never did */
    enum log_trend trend;
    bool grew; /* by an offset at least */
};

/* Sorted. A partition is left out if either view lacks its leader, or if its log was truncated in between. */
struct produce_rates {
    VEC_FIELDS(struct produce_rate);
};

/* Borrows names from `after`. A topic counts as compacted if either view has its cleanup.policy and that says so, or if
 * its log shrank in the middle. `earlier`, the result for the interval before or NULL, makes those rates better. */
struct produce_rates produce_rates_between(struct arena *arena, const struct cluster_view *before,
                                           const struct cluster_view *after, const struct produce_rates *earlier);
bool log_is_measured(const struct partition_view *log); /* its leader told its size and its offsets. It may be NULL */
/* NULL if it is not known. `rates` may be NULL. */
const struct produce_rate *produce_rate_of(const struct produce_rates *rates, const char *topic, int32_t partition);
