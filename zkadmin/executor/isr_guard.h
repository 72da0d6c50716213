/* Notices replicas that fall out of sync after we began, anywhere in the cluster: a sign that copying hurts. */
#pragma once
#include "model/plan.h"
#include "zk/zk.h"

struct isr_guard {
    struct arena *arena;      /* set by the caller; the rest starts as zero */
    struct arena *latest;     /* holds the last two; NULL before the first update */
    struct arena *spare;      /* for the next update */
    struct names excused;     /* replicas that were out of sync from the start, as foo-0:3 */
    bool current;             /* the last update was whole, so only what changed since needs a look */
    struct names topics_held; /* those of `out_of_sync` */
    const char *out_of_sync;  /* or NULL */
};

/* Every state is watched, so after the first call a partition costs a read only when it changes. */
bool isr_guard_update(struct isr_guard *isr_guard, struct zk *zk, const struct plan *run_plan, struct error *err);
