/* Inside zk/: the paths that a session watches, and what they held. Until its watch fires a znode is unchanged, and
 * ZooKeeper reports a change before it answers any later request. So asking again would tell nothing new. */
#pragma once
#include "model/znode.h"

struct watches {
    void *tree; /* for tsearch */
    size_t path_bytes, answer_bytes;
    struct arena *answers;
    uint64_t generation; /* answers of an earlier one are gone */
};

void watches_add(struct watches *watches, const char *full_path, unsigned parts);
/* On reconnecting, the library sends all watched paths in one request. If that would be too large for ZooKeeper, the
 * session cannot go on and must be replaced. */
bool watches_can_be_set_again(const struct watches *watches);
/* `parts` is READ_DATA or READ_CHILDREN. An answer is kept only if its path was added. */
void watches_keep(struct watches *watches, const char *full_path, unsigned parts, const struct znode *node);
bool watches_recall(struct watches *watches, struct arena *arena, const char *full_path, unsigned parts,
                    struct znode *node);
void watches_forget(struct watches *watches, const char *full_path); /* NULL for every answer */
void watches_free(struct watches *watches);                          /* leaves them empty and ready */
