/* What --overwrite must not replace without --allow-data-loss. Each adds what it holds back to `result->not_restored`.
 */
#pragma once
#include "restore/content.h"

/* For a config that is in conflict: puts the present values of harmful keys into `znode->wanted`. */
enum verdict spare_config_keys(struct arena *arena, const struct restore_order *order, struct judged *znode,
                               struct restoration *result);
/* For a topic's znode that is in conflict: whether it has to stay as it is. */
bool spare_topic(struct arena *arena, const struct restore_order *order, const char *name, const struct judged *znode,
                 struct restoration *result);
