/* Chooses the rate within a throttle's range. Pure.
 *
 * Kafka keeps to a throttle only on average over its quota window: it copies at full speed, then rests. So one slow
 * answer says little. What counts is the share of a window in which a broker was strained. The rate falls above one
 * share and rises below a smaller one, and it comes back to a rate that failed ever more seldom. */
#pragma once
#include "model/run.h"
#include "steps/strain.h"

enum { TICKS_PER_WINDOW = 10 }; /* enough to tell the shares apart */

struct broker_memory {
    broker_id id;
    uint64_t strained, lagged; /* a bit for each tick; the lowest is the latest */
    struct strain latest;
};

/* What was seen since the rate last changed. A zeroed one is ready. */
struct range_memory {
    int64_t rate, low, high;
    int64_t ticks;
    VEC(struct broker_memory) brokers;
    int64_t failed_rate;   /* that it last fell from; 0 once that rate has held */
    int64_t retry_windows; /* to wait before it goes near that rate again */
    bool fell;             /* the last change */
};

bool run_is_copying(const struct run_head *head);
/* Adds a look at a cluster that copies at the rate of `pacing`, `ticks` after the look before. */
void range_observe(struct arena *lasting, struct range_memory *memory, const struct pacing *pacing,
                   const struct strains *strains, int64_t ticks);

struct rate_choice {
    int64_t rate;
    const char *reason; /* for the log; NULL if the rate stays, unless only the low end holds it up */
};

/* It gives the same choice until range_observe sees that the rate has changed, so a write may fail. */
struct rate_choice range_choose(struct arena *arena, const struct range_memory *memory);
/* The same while the run copies at the rate that `memory` is about, which the operator may have changed; else its
 * present rate. `memory` may be NULL. */
struct rate_choice range_choose_for(struct arena *arena, const struct range_memory *memory,
                                    const struct run_head *head);

/* The longest quota window of the brokers, from a view with their configs; Kafka's default if none tells. */
int64_t quota_window_ms(const struct cluster_view *view);
extern const char *const quota_window_keys[]; /* ends with NULL */
