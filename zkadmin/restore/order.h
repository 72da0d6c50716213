/* What a restore is asked to do, and what it has to go by. */
#pragma once
#include "base/error.h"
#include "format/znodes/epochs.h"
#include "model/inventory.h"
#include "model/only.h"
#include "model/run.h"
#include "model/snapshot.h"

/* The true counters died with ZooKeeper. These are a bet on how far they can have come past all that is known. */
enum { PRODUCER_ID_MARGIN = 1000 * 1000 * 1000, BROKER_ID_MARGIN = 100 };

struct restore_order {
    const struct snapshot *saved; /* with `disks_alone`, one that holds only what every cluster has */
    bool disks_alone;
    struct inventories inventories;
    struct broker_list brokers; /* that the cluster has, beside those that the snapshot names */
    struct broker_list drained; /* gone for good */
    struct broker_list stale_brokers;
    unsigned only;     /* of enum only_part; 0 for all */
    bool missing_only; /* else the writes replace what differs; whether they may is the caller's question */
    bool overwrite;
    const char *chroot; /* it is created if it is missing */

    /* What ops/restore.c finds out. */
    const struct names *topics; /* the chosen ones, sorted; NULL for all */
    const struct guards *guards;
    const struct cluster *saved_cluster;   /* with states and configs */
    const struct run *saved_run;           /* or NULL */
    const char *unreadable_run;            /* why it is NULL */
    const struct snapshot *present;        /* exhaustive */
    const struct cluster *present_cluster; /* loaded from that, with states and configs */
    struct names answering;                /* brokers that answer at their saved address: "1 (host:9092)" */
    const char *newer_snapshot;            /* a file in the state directory, or NULL */
    int64_t now_ms;
};

static inline bool order_wants(const struct restore_order *order, unsigned parts)
{
    return !order->only || order->only & parts;
}

static inline bool order_chooses(const struct restore_order *order, const char *topic)
{
    return !order->topics || names_contain(order->topics, topic);
}

/* Whether what it writes decides what the brokers do with their logs. */
static inline bool order_touches_logs(const struct restore_order *order)
{
    return order_wants(order, ONLY_PLACEMENT | ONLY_CONFIGS | ONLY_TOPICS);
}
