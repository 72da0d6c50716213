/* A topic's config is judged without the hold that it has, and written with the hold that it needs. */
#pragma once
#include "restore/content.h"
#include "restore/hold.h"
#include "restore/restoration.h"

/* Takes the holds out of both sides. Gives the keys that are held now, and in `saved_keys` those of the snapshot. */
struct config_edits lift_holds(struct arena *arena, const struct restore_order *order, struct judged *znode,
                               struct config_edits *saved_keys);
/* Puts into `node`, which has no hold, the keys of `earlier` and whatever else must be held. `question` needs no
 * config. The result has no keys if `node` is left as it is. */
struct held_topic put_hold(struct arena *arena, struct hold_question question, struct config_edits earlier,
                           struct znode *node);
