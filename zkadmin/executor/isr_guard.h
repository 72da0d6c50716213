/* Notices replicas that fall out of sync after we began: a sign that copying hurts. */
#pragma once
#include "model/plan.h"
#include "zk/zk.h"

struct isr_guard {
    struct arena *arena;  /* set by the caller; the rest starts as zero */
    struct arena *latest; /* holds `out_of_sync` */
    struct names excused; /* replicas that were out of sync from the start, as foo-0:3 */
    struct plan watched;  /* every partition, or on a large cluster an even sample */
    size_t partitions, batches_since_survey;
    int64_t surveyed_ms, cost_ms;
    bool beyond_watched;     /* some of `out_of_sync` is */
    const char *out_of_sync; /* or NULL */
};

/* Watched partitions cost a read only when they change, so they are judged at each call. The others are surveyed as
 * often as the batches and the time since the last survey pay for, which keeps the reads in step with the job. */
bool isr_guard_update(struct isr_guard *isr_guard, struct zk *zk, const struct plan *run_plan, struct error *err);
