/* From a snapshot, the brokers' disks and what ZooKeeper holds now to the writes that bring lost znodes back. Pure. */
#pragma once
#include "restore/restoration.h"

/* NULL, with `err` set, if no restore may take place. */
struct restoration *restore_plan(struct arena *arena, const struct restore_order *order, struct error *err);
/* Refuses what may lose messages, and conflicts that the order does not settle. */
bool restore_is_allowed(struct arena *arena, const struct restore_order *order, const struct restoration *restoration,
                        struct error *err);
/* The ACL to create `path` with; NULL for that of its parent. */
const struct acl *restore_acl(struct arena *arena, const struct snapshot *saved, const char *path);
