/* Moves between the disks of a broker. They are the last stage of a run: by then the old replicas have made room, and
 * no leader changes under them. Only those that relieve a full disk come first, and no batch begins until they have
 * ended. ZooKeeper does not show them, so they are judged from what the brokers tell. Pure.
 *
 * A move that a broker is told to stop leaves retention off for that replica until the broker restarts. So no move is
 * stopped while it advances: few are begun at a time, and a run that takes over lets them end before it goes on. */
#pragma once
#include "steps/disk_facts.h"

#define DISKS_ARE_LEFT "the leader phase is done; the moves between disks are left, since they copy data"

/* Whether the next step depends on `situation.disks`. */
bool disk_facts_are_needed(const struct situation *s);
/* Whether moves that come before the batches are under way or due. It needs all moves read. */
bool relief_is_pending(struct arena *arena, const struct situation *s);
/* For a dry run: makes those moves in `view`, which may be NULL. Gives a line that names them, or NULL. */
const char *pretend_relief(struct arena *arena, const struct run *run, const struct cluster_view *view);
/* Stops the moves that are about to fill a disk, whatever else the run is doing. False if there is none. */
bool disk_rescue_step(struct arena *arena, const struct situation *s, struct step *step);
/* False if the disks ask for nothing now. With `others_done`, the moves that cannot be made are then in `abandoned`. */
bool disk_step(struct arena *arena, const struct situation *s, bool others_done, struct actions *abandoned,
               struct step *step);
