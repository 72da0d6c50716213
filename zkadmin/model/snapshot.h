/* A cluster's znodes at one time. */
#pragma once
#include "model/znode.h"

struct snapshot {
    const char *file; /* for messages */
    int64_t taken_ms;
    VEC(struct znode) znodes; /* sorted by path */
};

/* Answers a read as ZooKeeper would have. What could not be read when it was taken is ZNODE_DENIED. */
void snapshot_answer(struct arena *arena, const struct snapshot *snapshot, struct znode *node, unsigned parts);
