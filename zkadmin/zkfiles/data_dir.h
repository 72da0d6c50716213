/* The snapshots and logs of one ZooKeeper server, found in the folders that an operator names. */
#pragma once
#include "zkfiles/tree_file.h"

struct zk_file {
    const char *path;
    int64_t zxid; /* of its name: the last before a snapshot was begun, or the first in a log */
};

struct zk_file_list {
    VEC_FIELDS(struct zk_file); /* oldest first */
};

struct data_dir {
    struct arena *arena;
    struct zk_file_list snapshots, logs;
    struct names warnings; /* what was passed over while they were read; the operator must be told */
};

/* Each folder is a dataDir, a dataLogDir, or the version-2 in one. */
struct data_dir *data_dir_open(struct arena *arena, const struct names *folders, struct error *err);
void data_dir_warn(struct data_dir *dir, const char *format, ...) PRINTF_LIKE(2, 3); /* says each thing once */
bool data_dir_load(struct arena *arena, const struct zk_file *snapshot, struct tree_file *out, struct error *err);
