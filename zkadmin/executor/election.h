/* Preferred leader election in batches. It changes no placement, so it needs neither a run nor the lock, and can go
 * on beside one. */
#pragma once
#include "executor/executor.h"

struct candidates {
    struct plan ready;
    struct names moving;     /* in flight, the first replica means nothing */
    struct names behind;     /* the preferred leader is down or not in sync */
    struct names unreadable; /* their znode cannot be read */
};

/* The partitions that are not led by their first replica. The cluster needs its states. */
struct candidates find_candidates(struct arena *arena, const struct cluster *cluster);
struct rehearsal rehearse_elections(struct arena *arena, const struct cluster *cluster, const struct plan *ready,
                                    const struct pacing *pacing);

struct election_result {
    size_t elected;
    struct names failed; /* the controller left them as they were, they ceased to be ready, or lost the leader again */
    bool stopped;        /* by a signal or the deadline */
};

bool hold_elections(struct arena *arena, const struct job *job, const struct plan *ready, const struct pacing *pacing,
                    struct election_result *result, struct error *err);
