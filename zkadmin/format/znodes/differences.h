/* How two contents of a znode differ, in words that may be printed. A znode with no data has no entries.
 * Content that cannot be read is never quoted, since it may hold a secret. */
#pragma once
#include "model/change.h"
#include "model/znode.h"

#define UNREADABLE_CONTENT "(unreadable)" /* in place of a value */

struct change_details config_differences(struct arena *arena, const struct znode *before, const struct znode *after);
struct change_details acl_differences(struct arena *arena, const struct znode *before, const struct znode *after);
/* The number of partitions. `*moved` says whether any that both have has other replicas. */
struct change_details topic_differences(struct arena *arena, const struct znode *before, const struct znode *after,
                                        bool *moved);
bool is_credential_key(const char *key);
