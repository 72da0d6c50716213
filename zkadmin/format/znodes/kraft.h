/* What a migration to KRaft writes to ZooKeeper, and what it is strict about when it reads. */
#pragma once
#include "model/kraft.h"
#include "model/znode.h"

struct migration_znode decode_migration(const struct znode *node);
struct names decode_listener_names(struct arena *arena,
                                   const char *registration); /* sorted; none if it is unreadable */
