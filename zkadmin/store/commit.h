/* Committing under ZooKeeper's access control. */
#pragma once
#include "zk/zk.h"

/* As zk_commit, but new znodes that have no ACL take their parent's, so that the brokers can use them. */
enum commit store_commit(struct arena *arena, struct zk *zk, struct txn *txn, struct error *err);
/* The one rule for trying again. After a conflict or an unknown outcome it rests, clears `err` and gives true, up to a
 * limit; the caller then reads afresh. `*setbacks` starts at 0, and goes back there when a write is applied. */
bool commit_again(int *setbacks, enum commit result, struct error *err);
/* Those of `paths` that exist and that we may not write; for a path that ends in "/", create below. Writes nothing. */
bool store_find_unwritable(struct arena *arena, struct zk *zk, const struct names *paths, struct names *unwritable,
                           struct error *err);
