/* Makes Kafka forget a request: only a change of controller does that. */
#pragma once
#include "steps/situation.h"

/* The next step of a run whose `deposing` is not DEPOSING_NONE. */
struct step deposing_step(struct arena *arena, const struct situation *s);
/* For a cancel or rollback that waits behind a request which it left in flight: clears that request if it can no longer
 * end, and else gives `wait`. */
struct step depose_if_stuck(const struct situation *s, struct step wait);
