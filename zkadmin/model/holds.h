/* Keys of a topic's config that a restore or a repair has set so that Kafka deletes nothing, until `restore
 * --end-hold`. */
#pragma once
#include "base/clock.h"
#include "model/run.h"

/* What would expire within this time is held too: the time to start the brokers and to read what `check` says. */
#define HOLD_GRACE_MS HOUR_MS
#define KEY_COMPACTION_LAG "min.compaction.lag.ms"
#define FOREVER_MS "9223372036854775807"

struct holds {
    VEC_FIELDS(struct override); /* sorted by entity */
};

/* Those of its keys that nobody has set since. Both pointers may be NULL. */
struct config_edits hold_in_force(struct arena *arena, const struct override *hold, const struct config *config);
void config_put_hold(struct arena *arena, struct config *config, const struct config_edits *keys);
void config_end_hold(struct arena *arena, struct config *config, const struct config_edits *keys);
