/* For a run whose throttle is a range: asks the brokers how they bear the copying. steps/throttle_range.h chooses the
 * rate from that. Without a range it does nothing. */
#pragma once
#include "executor/job.h"
#include "steps/situation.h"
#include "steps/throttle_range.h"

struct strain_watch {
    const struct job *job;
    struct arena *lasting, *followers_arena, *spare_arena;
    struct range_memory memory;
    struct usual_latencies usual;
    struct followers followers;
    struct strains lagging; /* at the last look at the followers; in `lasting` */
    int64_t tick_ms;
    int64_t looked_ms, lag_due_ms, survey_due_ms; /* on the steady clock */
    bool told_of_gap, told_of_low_end;
};

struct strain_watch strain_watch_new(struct arena *arena, const struct job *job);
/* Before each wait. Gives the time until it wants to look again: 0 if the rate should change now, or INT64_MAX. */
int64_t strain_watch_look(struct strain_watch *watch, struct arena *scratch, const struct situation *s);
