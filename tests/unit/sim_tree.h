/* The simulation's ZooKeeper: a tree of znodes with versions, zxids and watches. */
#pragma once
#include "model/txn.h"

enum { ANY_VERSION = -1, TREE_BUCKETS = 256 };

/* A deleted znode keeps its place, and with it its watch. */
struct node {
    const char *path, *name, *data;
    bool exists, denied, watched;
    bool last_read_denied;
    int session; /* of an ephemeral, else 0 */
    int32_t version, sequence, child_count;
    int64_t created_zxid, changed_zxid, created_ms, changed_ms;
    struct node *parent, *children, *sibling, *same_bucket;
};

struct tree {
    struct arena *arena;
    struct node *buckets[TREE_BUCKETS];
    int64_t zxid, now_ms;
    bool watch_fired;
};

struct node *tree_node(struct tree *tree, const char *path); /* never NULL, but it may not exist */
const char *tree_data(struct tree *tree, const char *path);  /* NULL if it is missing */

/* The writes of Kafka and of other tools, which name no version. */
void tree_put(struct tree *tree, struct node *node, const char *data); /* creates its parents too */
void tree_remove(struct tree *tree, struct node *node);                /* and all that is below it */
void tree_end_session(struct tree *tree, int session);

void tree_answer(struct tree *tree, struct arena *arena, struct znode *answer, unsigned parts);
/* Applies all of it and gives NULL, or applies nothing and gives the operation that is in the way. */
const struct op *tree_commit(struct tree *tree, const struct txn *txn, int session);
