/* For a run whose throttle is a range: looks at the brokers while the executor waits, and turns the choice of
 * steps/throttle_range.h into a step. Without a range it does nothing. */
#pragma once
#include "executor/job.h"
#include "steps/situation.h"
#include "steps/throttle_range.h"
#include "watcher/watcher.h"

struct steering {
    const struct job *job;
    const struct situation *situation; /* of the present wait */
    struct arena *lasting, *scratch, *followers_arena, *spare_arena;
    struct range_memory memory;
    struct usual_latencies usual;
    struct followers followers;
    struct strains lagging; /* at the last look at the followers; in `lasting` */
    int64_t tick_ms;
    int64_t looked_ms, lag_due_ms, survey_due_ms; /* on the steady clock */
    bool told_of_gap, told_of_low_end;
};

struct steering steering_new(struct arena *arena, const struct job *job);
/* For the wait that follows `s`. It ends the wait when the rate should change. */
struct chore steering_chore(struct steering *steering, const struct situation *s);
/* `step`; or, if that only waits and the rate should change, the step that changes it. */
struct step steering_amend(struct arena *arena, const struct steering *steering, const struct situation *s,
                           struct step step);
