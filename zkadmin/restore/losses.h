/* The harm that --overwrite can do. */
#pragma once
#include "restore/content.h"
#include "restore/restoration.h"

/* For a config that is in conflict: puts the present values of harmful keys into `znode->wanted`, and
 * names them in `result->not_restored`. */
enum decision spare_config_keys(struct arena *arena, const struct restore_order *order, struct judged *znode,
                                struct restoration *result);
/* For a topic's znode that is replaced from the snapshot alone, which takes --allow-data-loss. */
void warn_of_moved_logs(struct arena *arena, const struct restore_order *order, const char *name,
                        const struct judged *znode, struct restoration *result);
