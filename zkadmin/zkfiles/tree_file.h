/* Reads one of ZooKeeper's own snapshots, snapshot.ZXID, plain or compressed. */
#pragma once
#include "zkfiles/data_tree.h"

/* A server needs a heap of several times its snapshot, and Kafka's is about 40 MB for 100,000 partitions. */
enum { TREE_FILE_LIMIT = 2000 * 1000 * 1000 };

struct tree_file {
    struct data_tree *tree;
    struct stamp newest;   /* the highest zxid and the latest time that a znode shows; they can be past the name */
    int64_t newest_before; /* the highest such zxid that is not past the name */
};

/* `zxid` is that of its name. The tree borrows `content`, and writes to it. */
bool tree_file_parse(struct arena *arena, const char *file, int64_t zxid, struct text content, struct tree_file *out,
                     struct error *err);
