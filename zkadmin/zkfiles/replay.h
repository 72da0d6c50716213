/* From a snapshot and the logs after it to ZooKeeper's tree at one moment, or at each moment in turn. */
#pragma once
#include "zkfiles/data_dir.h"

/* The tree as it was, exactly. `shown` is its last transaction. What was passed over is in dir->warnings. */
const struct data_tree *replay_to(struct data_dir *dir, struct past_moment moment, struct stamp *shown,
                                  struct error *err);

/* A stretch of history in which no transaction is missing. */
struct stretch {
    struct data_tree *tree; /* freed when the next stretch begins */
    struct stamp first, last;
    int64_t exact_from; /* replay_to can give this zxid and the later ones; known at the end */
};

struct follower {
    /* Before the write is applied. `node` is the znode of its path, or NULL. */
    void (*on_write)(void *context, const struct stretch *stretch, const struct logged_txn *txn,
                     const struct logged_write *write, struct tree_node *node);
    void (*on_end)(void *context, const struct stretch *stretch);
    void *context;
};

/* All that the files cover, from the oldest snapshot on. After a gap it goes on from the next snapshot, and in the
 * end gives false, with the first gap in `err`. */
bool replay_all(struct data_dir *dir, const struct follower *follower, struct error *err);
