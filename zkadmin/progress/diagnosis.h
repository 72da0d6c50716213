/* Why moves in flight are slow or stuck. Pure. */
#pragma once
#include "model/cluster.h"

enum { USUAL_PATIENCE_MS = 20 * 1000 }; /* about two of Kafka's throttle windows */

/* NULL while there is no reason to worry. The cluster needs the states of `moves` and the brokers' configs. A move
 * counts as slow when nothing has changed for `patience_ms`. */
const char *diagnose(struct arena *arena, const struct cluster *cluster, const struct plan *moves, int64_t quiet_ms,
                     int64_t patience_ms);
/* For one who is cancelling already: `diagnosis`, which may be NULL, less its last resort of doing so. */
const char *diagnosis_during_cancel(struct arena *arena, const char *diagnosis);
