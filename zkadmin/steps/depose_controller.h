/* Makes Kafka forget a request: only a change of controller does that. */
#pragma once
#include "steps/situation.h"

/* The next step of a run whose `deposing` is not DEPOSING_NONE. */
struct step deposing_step(struct arena *arena, const struct situation *s);
/* For one who forces an election outside a run, and has waited `waited_ms` so far: how much longer the controller
 * should be left alone. `quiet_ms` is of watcher_quiet_ms. */
int64_t until_controller_idle_ms(const struct cluster *cluster, int64_t quiet_ms, int64_t waited_ms);
/* A cancel had to leave a move that had no leader. It has one again, and is being copied. */
bool left_copy_has_revived(const struct situation *s);
/* For a cancel or rollback that waits behind a request which it left in flight: clears that request if it can no longer
 * end, and else gives `wait`. */
struct step depose_if_stuck(const struct situation *s, struct step wait);
