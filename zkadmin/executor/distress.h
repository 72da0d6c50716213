/* Notices partitions outside the run that fall out of sync after we began: a sign that copying hurts. */
#pragma once
#include "model/plan.h"
#include "zk/zk.h"

struct distress {
    struct arena *arena;  /* set by the caller; the rest starts as zero */
    struct arena *latest; /* holds `suffering` */
    struct names excused; /* were out of sync from the start */
    int64_t surveyed_ms, cost_ms;
    const char *suffering; /* or NULL */
};

/* All states are read for this, so the more it cost, the longer its result stands; a cheap one is renewed after each
 * batch. */
bool distress_update(struct distress *distress, struct zk *zk, const struct plan *run_plan, int64_t batch_ended_ms,
                     struct error *err);
