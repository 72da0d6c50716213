/* How much producers add to logs while a run copies. Pure. */
#pragma once
#include "logs/produce_rates.h"
#include "model/cluster.h"

/* In bytes per second, of one log or of several. */
struct log_growth {
    double lasting;       /* of logs from which retention has never deleted anything */
    double until_trimmed; /* of the others, which retention takes back when it next runs */
};

/* A guard must hold for a burst now, and for a log that is quiet now. So both take the higher of the live `rates` and
 * those of `sizes`; either may be NULL. */
int64_t higher_produce_rate(const struct produce_rates *rates, const struct sizes *sizes, const char *topic,
                            int32_t partition);
struct log_growth log_growth_of(const struct produce_rates *rates, const struct sizes *sizes, const char *topic,
                                int32_t partition);
int64_t growth_bytes(struct log_growth growth, int64_t ms);
/* The partitions whose growth matters to a plan: those that it copies, and all that lie on their targets. Empty if it
 * copies no messages. `view` is whole. */
struct plan partitions_growing_on_targets(struct arena *arena, const struct cluster *cluster, const struct plan *plan,
                                          const struct cluster_view *view);
