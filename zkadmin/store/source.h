/* Where znodes come from: ZooKeeper, or a snapshot that stands in for it. */
#pragma once
#include "model/snapshot.h"
#include "zk/zk.h"

struct source {
    struct zk *zk; /* one of these two */
    const struct snapshot *snapshot;
    bool tolerant; /* list forbidden and malformed znodes in cluster->unreadable, rather than fail */
    bool watching; /* leave watches, for zk_wait */
};

bool source_read(struct arena *arena, const struct source *source, const struct read *read, struct error *err);
/* One znode. Being denied is an error here; being missing is not. */
bool source_read_one(struct arena *arena, const struct source *source, const char *path, unsigned parts,
                     struct znode *node, struct error *err);
bool source_denied(const struct source *source, const char *path, struct error *err); /* fills `err`; false */
