/* A cluster in numbers, as `describe` and the metrics give them. */
#pragma once
#include "model/plan_cost.h"

struct overview {
    const struct cluster *cluster;
    const struct run *run;
    struct plan_cost usage; /* with no plan: `before` is what each broker holds */
    int64_t *leading;       /* for each broker of `usage`: the partitions that it leads right now */
    int64_t replicas;
    size_t offline, out_of_sync; /* partitions with no leader; others at rest that lack an in-sync replica */
    struct plan in_flight;
};

/* The cluster needs its states. `run` and `sizes` may be NULL. */
struct overview overview_of(struct arena *arena, const struct cluster *cluster, const struct run *run,
                            const struct sizes *sizes);
