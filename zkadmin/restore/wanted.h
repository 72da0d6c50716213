/* The znodes that a restore aims at: those of the snapshot that were chosen, with the topics as the disks show them.
 * Counters and epochs are as high as any source has them, and not yet raised. */
#pragma once
#include "restore/found.h"

const struct snapshot *wanted_znodes(struct arena *arena, const struct restore_order *order,
                                     const struct survey *survey);
/* Whether the snapshot, or a ZooKeeper that is ours, has the config of this very topic. */
bool topic_config_is_known(struct arena *arena, const struct restore_order *order, const struct survey *survey,
                           const struct found_topic *topic);
/* What stands in for a snapshot when there is none. */
const struct snapshot *snapshot_of_no_topics(struct arena *arena, const struct inventories *inventories);
