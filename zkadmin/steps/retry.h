/* What a run that is taken up again still has to do, on a cluster that may have changed meanwhile. Pure. */
#pragma once
#include "model/run.h"

/* Each needs the states and configs of the run's partitions. */
struct plan moves_left(struct arena *arena, const struct run *run, const struct cluster *cluster, bool with_unsafe);
/* If something else has given some of its partitions other replicas: the body for a new run, whose way back leads to
 * those. NULL if the record still holds, or a batch is in flight. */
const struct run_body *body_with_fresh_originals(struct arena *arena, const struct run *run,
                                                 const struct cluster *cluster);
