/* Makes Kafka forget a request: only a change of controller does that. */
#pragma once
#include "executor/situation.h"

/* The next step of a run whose `halt` is not HALT_NONE. */
struct step halt_step(struct arena *arena, const struct situation *s);
/* For a cancel or rollback that waits behind a request which it left in flight: halts that request if it can no longer
 * end, and else gives `wait`. */
struct step halt_if_stuck(const struct situation *s, struct step wait);
