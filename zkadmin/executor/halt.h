/* Makes Kafka forget a request: only a change of controller does that. */
#pragma once
#include "executor/step.h"

/* The next step of a run whose `halt` is not HALT_NONE. */
struct step halt_step(struct arena *arena, const struct situation *s);
