/* Preferred leader election in batches. It changes no placement, so it needs neither a run nor the lock, and can go
 * on beside one. */
#pragma once
#include "executor/candidates.h"
#include "executor/executor.h"

struct rehearsal rehearse_elections(struct arena *arena, const struct cluster *cluster, const struct plan *ready,
                                    const struct pacing *pacing);

bool hold_elections(struct arena *arena, const struct job *job, const struct plan *ready, const struct pacing *pacing,
                    struct election_result *result, struct error *err);
