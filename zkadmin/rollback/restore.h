/* From a snapshot and what ZooKeeper holds now to the writes that bring lost znodes back. Pure. */
#pragma once
#include "base/error.h"
#include "model/run.h"
#include "model/snapshot.h"
#include "model/txn.h"

/* The true counters died with ZooKeeper. These are a bet on how far they can have come since the snapshot. */
enum { EPOCH_MARGIN = 100000, PRODUCER_ID_MARGIN = 1000 * 1000 * 1000, BROKER_ID_MARGIN = 100 };

struct restore_order {
    const struct snapshot *saved;
    const struct cluster *saved_cluster;   /* loaded from it, with states */
    const struct run *saved_run;           /* likewise, or NULL */
    const struct snapshot *present;        /* exhaustive */
    const struct cluster *present_cluster; /* loaded from that, with the configs of the saved topics */
    struct broker_list stale_brokers;
    bool missing_only; /* else the writes replace what differs; whether they may is the caller's question */
    bool overwrite, allow_data_loss;
};

struct restoration {
    VEC(struct txn) txns; /* in order; none if there is nothing to do */
    size_t created, replaced, unchanged;
    struct names conflicts;    /* paths of znodes that hold something else */
    struct names not_restored; /* what --overwrite leaves for its harm, a sentence each */
    struct names warnings;     /* of what it replaces */
    const char *other_cluster; /* what /cluster/id says instead, or NULL */
    bool unfinished;           /* an earlier restore stopped half-way */
};

/* NULL, with `err` set, if no restore may take place. */
struct restoration *restore_plan(struct arena *arena, const struct restore_order *order, struct error *err);
/* The ACL to create `path` with; NULL for that of its parent. */
const struct acl *restore_acl(struct arena *arena, const struct snapshot *saved, const char *path);
/* Refuses if `ids`, the children of /brokers/ids, name any broker. */
bool restore_check_unregistered(struct arena *arena, const struct names *ids, struct error *err);

/* What the operator must know before brokers start on the restored znodes. */
struct restore_risks {
    struct broker_list start_last; /* stale, or down or behind when the snapshot was taken */
    struct names warnings;
};

struct restore_risks restore_risks(struct arena *arena, const struct restore_order *order);
