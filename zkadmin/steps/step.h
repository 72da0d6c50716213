/* The executor's one decision: from the run, the cluster and the time to the next step. Pure, so that resuming,
 * a dry run and the simulation all take the same path. */
#pragma once
#include "steps/situation.h"

struct step next_step(struct arena *arena, const struct situation *situation);
/* "copying 3 partitions: foo-0, foo-1, foo-2" */
const char *submission_text(struct arena *arena, enum batch_kind kind, const struct plan *moves);
