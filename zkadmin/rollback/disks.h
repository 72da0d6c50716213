/* The way back for log directories. For rollback/ only. */
#pragma once
#include "rollback/undo_builder.h"

/* Gives the partitions of `saved` the directories that they had before the run of `body`. They are required if that run
 * required any, and the view of the present cluster must then be whole. */
void saved_add_dirs(struct arena *arena, const struct present *present, const struct run_body *body,
                    struct saved_state *saved);
/* Whether a partition is in the directories of `move`, with no move of the latest run about to change that. */
bool rests_in_dirs(const struct present *present, const struct move *move);
/* For a cancel: each move between disks that is under way ends, and its replica is then moved back. */
void undo_disk_moves(struct undo_builder *builder);
