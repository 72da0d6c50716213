/* What a restore is asked to do, and what that comes to. */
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
    bool overwrite;
    const struct guards *guards;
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
