/* Which topics and partitions the brokers' disks hold. The snapshot, or ZooKeeper, only settles what they leave open.
 */
#pragma once
#include "restore/found.h"

/* False, with `err` set, if the inventories cannot be used. */
bool survey_disks(struct arena *arena, const struct restore_order *order, struct survey *survey, struct error *err);
/* False, with the refusal in `err`, if messages may lie where the inventories do not show them. */
bool require_all_logs(struct arena *arena, const struct restore_order *order, const struct survey *survey,
                      struct error *err);
