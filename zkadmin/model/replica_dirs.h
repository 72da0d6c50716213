/* The log directories that replicas lie in, or shall. ZooKeeper knows nothing of them. */
#pragma once
#include "base/text.h"
#include "model/brokers.h"

struct replica_dir {
    broker_id broker;
    const char *path;
};

/* Of one partition. A replica that is not listed may lie anywhere. */
struct replica_dirs {
    VEC_FIELDS(struct replica_dir);
    bool optional; /* they only steer replicas that are created anyway, and nothing waits for them */
};

void dirs_add(struct arena *arena, struct replica_dirs **dirs, broker_id broker, const char *path); /* may be NULL */
const char *dirs_text(struct arena *arena, const struct replica_dirs *dirs); /* 2:/disk-1,3:/disk-2 */
/* These take NULL for none. */
const char *dirs_path(const struct replica_dirs *dirs, broker_id broker); /* or NULL */
bool dirs_are_required(const struct replica_dirs *dirs);
bool dirs_require_the_same(const struct replica_dirs *a, const struct replica_dirs *b);

/* One replica on its way between two directories of its broker. */
struct disk_move {
    const char *topic;
    int32_t partition;
    broker_id broker;
    const char *from, *to;
    int64_t bytes;
    int32_t leader_epoch; /* of the partition when the move began, if `has_epoch` */
    bool has_epoch;
};

struct disk_moves {
    VEC_FIELDS(struct disk_move);
};

int disk_move_compare(const void *left, const void *right); /* or any structs that begin with its first three fields */
bool disk_moves_use_broker(const struct disk_moves *moves, broker_id broker);
/* "foo-0 on broker 1 to /data/2, foo-1 on broker 1 to /data/2 and 7 more" */
const char *disk_moves_text(struct arena *arena, const struct disk_moves *moves);

/* A replica of which Kafka deletes no old messages until its broker restarts, since a move between disks went wrong. */
struct uncleaned_log {
    const char *topic;
    int32_t partition;
    broker_id broker;
    int64_t registered_zxid; /* of that broker at the time */
};

struct uncleaned_logs {
    VEC_FIELDS(struct uncleaned_log);
};
