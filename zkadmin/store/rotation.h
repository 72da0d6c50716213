/* Deleting cron's old snapshots, but never the last good one. */
#pragma once
#include "base/error.h"
#include "model/snapshot.h"

/* A snapshot after which most topics, configs or ACLs went, and have not come back. */
struct last_good {
    const char *path;
    const char *collapse; /* "topics fell from 40 to 0" */
    bool is_news;         /* it is the one before the newest */
};

struct last_goods {
    VEC_FIELDS(struct last_good);
};

/* `newest` was just saved as `path` by snapshot_save_in, with no label. Only `keep` of that cluster stay beside the
 * last good ones; 0 keeps all. */
bool rotate_snapshots(struct arena *arena, const struct snapshot *newest, const char *path, size_t keep,
                      struct last_goods *spared, struct error *err);
