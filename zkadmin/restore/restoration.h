/* What a restore comes to. */
#pragma once
#include "model/remarks.h"
#include "model/txn.h"
#include "restore/found.h"

struct held_topic {
    const char *topic;
    const char *reason;
    struct config_edits keys;
};

struct restoration {
    struct survey survey;
    const char *cluster_id; /* that it leaves, or NULL */
    VEC(struct txn) txns;   /* in order; none if there is nothing to do */
    size_t created, replaced, unchanged;
    struct names topics, acls, users, quotas; /* that are missing now, and come back */
    struct names unknown_configs;             /* topics whose config no source has */
    VEC(struct held_topic) held;
    struct names conflicts;      /* paths of znodes that hold something else */
    struct remarks not_restored; /* what is left as it is for its harm */
    struct remarks warnings;     /* of what it replaces */
    const char *other_cluster;   /* what /cluster/id says instead, or NULL */
    bool unfinished;             /* an earlier restore stopped half-way */
};
