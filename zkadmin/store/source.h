/* Where znodes come from: ZooKeeper, or a snapshot that stands in for it. */
#pragma once
#include "model/cluster.h"
#include "model/snapshot.h"
#include "zk/zk.h"

struct source {
    struct zk *zk; /* one of these two */
    const struct snapshot *snapshot;
    /* One unreadable topic, state or config is only listed in cluster->unreadable. With this, so is any other znode,
     * and a lack of credentials. */
    bool tolerant;
    bool watching; /* leave watches, for zk_wait */
    /* Optional. Hears of the znodes that a load has just listed as unreadable, unless the source is tolerant. */
    void (*on_unreadable)(void *context, const struct unreadable *znodes, size_t count);
    void *context;
    const struct broker_facts *facts; /* optional: each cluster that is loaded gets them */
};

bool source_read(struct arena *arena, const struct source *source, const struct read *read, struct error *err);
/* One znode. Being denied is an error here; being missing is not. */
bool source_read_one(struct arena *arena, const struct source *source, const char *path, unsigned parts,
                     struct znode *node, struct error *err);
bool source_denied(const struct source *source, const char *path, struct error *err); /* fills `err`; false */
