/* A cluster's znodes at one time. */
#pragma once
#include "model/znode.h"

/* Beyond those of model/paths.h: znodes that are only ever saved and restored. */
#define PATH_BROKER_COUNTER "/brokers/seqid"
#define PATH_CONSUMERS "/consumers"
#define PATH_FEATURES "/feature"
#define PATH_KAFKA_ACLS "/kafka-acl"
#define PATH_PREFIXED_KAFKA_ACLS "/kafka-acl-extended"
#define PATH_PRODUCER_BLOCK "/latest_producer_id_block"
#define PATH_TOKENS "/delegation_token"
#define PATH_USERS "/config/users"

struct snapshot {
    const char *file; /* for messages */
    int64_t taken_ms;
    const char *cluster_id; /* NULL before Kafka 0.10.1 */
    struct names moving;    /* partitions in flight, as foo-0: their replicas are old and new ones together */
    bool unsettled;         /* moves kept starting while it was taken, so `moving` may lack some */
    struct names left_out;  /* sorted paths of what was not saved on purpose, or was saved less its credentials */
    /* In tree order, found or denied. A parent that is not listed holds null. A NULL ACL is that of the parent. */
    VEC(struct znode) znodes;
};

/* Tree order: a znode comes just before all that is below it. */
int path_compare(const char *a, const char *b);
bool path_within(const char *path, const char *root);           /* the root itself too */
const char *path_parent(struct arena *arena, const char *path); /* NULL for "/" */
/* For paths that are made by the hundred thousand, where printf is too slow. */
const char *path_of_child(struct arena *arena, const char *parent, const char *name); /* of any parent but "/" */
const char *path_of_state(struct arena *arena, const char *topic, int32_t partition); /* STATE_PATH */
/* A secured Kafka hides these from anyone without credentials. Messages can be had back without them. */
bool path_is_private(const char *path);

void snapshot_sort(struct snapshot *snapshot);
const struct znode *snapshot_find(const struct snapshot *snapshot, const char *path); /* NULL if it is not listed */
/* Its own, or else that of the nearest ancestor that has one; or NULL. */
const struct acl *snapshot_acl(struct arena *arena, const struct snapshot *snapshot, const char *path);
/* Without ADMIN permission ZooKeeper shows digests as user:x. Writing that back would lock the real user out. */
bool acl_is_masked(const struct acl *acl);
size_t snapshot_count_topics(const struct snapshot *snapshot);
struct names snapshot_denied(struct arena *arena, const struct snapshot *snapshot);

/* Answers a read as ZooKeeper would have. What could not be read when it was taken is ZNODE_DENIED. */
void snapshot_answer(struct arena *arena, const struct snapshot *snapshot, struct znode *node, unsigned parts);
