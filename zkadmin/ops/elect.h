/* Preferred leader election in batches. It changes no placement, so it needs neither a run nor the lock, and can go
 * on beside one. */
#pragma once
#include "executor/executor.h"
#include "steps/candidates.h"

struct dry_run dry_run_of_elections(struct arena *arena, const struct cluster *cluster, const struct plan *ready,
                                    const struct pacing *pacing);

bool hold_elections(struct arena *arena, const struct job *job, const struct plan *ready, const struct pacing *pacing,
                    struct election_result *result, struct error *err);
