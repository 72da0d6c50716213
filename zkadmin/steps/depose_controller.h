/* Makes Kafka forget a request: only a change of controller does that. */
#pragma once
#include "steps/situation.h"

enum { SETTLE_MS = 3000 }; /* before 2.1 a deposed controller goes on writing for a while */

/* The next step of a run whose `deposing` is not DEPOSING_NONE. */
struct step deposing_step(struct arena *arena, const struct situation *s);
/* For one who forces an election outside a run, and has waited `waited_ms` so far: how much longer the controller
 * should be left alone. `quiet_ms` is of watcher_quiet_ms. */
int64_t until_controller_idle_ms(const struct cluster *cluster, int64_t quiet_ms, int64_t waited_ms);
/* Before Kafka 0.11 a broker keeps its list of moves when it stops being the controller. */
bool controller_remembers_moves(const struct cluster *cluster);
/* Before 2.4 a controller reads the replicas once, when it is elected, and writes whole topics back from memory. */
bool controller_missed_a_write(const struct cluster *cluster);
/* A cancel had to leave a move that had no leader. It has one again, and is being copied. */
bool left_copy_has_revived(const struct situation *s);
/* The copies that a cancel or rollback cannot turn back while another request is in the way, as a submitted batch.
 * Kafka goes on with them meanwhile. */
struct batch copies_behind_request(struct arena *arena, const struct situation *s);
/* For a cancel or rollback that waits behind a request which it left in flight: clears that request if it can no longer
 * end, and else gives `wait`. */
struct step depose_if_stuck(const struct situation *s, struct step wait);
