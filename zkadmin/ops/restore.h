/* Bringing lost znodes back. */
#pragma once
#include "restore/restore.h"
#include "zk/zk.h"

/* Reads all that ZooKeeper holds into `order`, and works out the writes. */
struct restoration *restore_prepare(struct arena *arena, struct zk *zk, struct restore_order *order, struct error *err);
/* Refuses conflicts that the order does not settle. */
bool restore_is_allowed(struct arena *arena, const struct restore_order *order, const struct restoration *restoration,
                        struct error *err);
/* Creates the chroot and what is missing above it, with `acl`, or open to all if that is NULL. */
bool restore_chroot(struct arena *arena, struct zk *zk, const char *chroot, const struct acl *acl, struct error *err);
/* After a failure, `*begun` tells whether the restore is left unfinished. */
bool restore_write(struct arena *arena, struct zk *zk, struct restore_order *order, struct restoration *restoration,
                   bool *begun, struct error *err);
