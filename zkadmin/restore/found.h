/* The topics as the brokers' disks show them. */
#pragma once
#include "restore/coverage.h"

struct logs {
    VEC_FIELDS(const struct replica_log *);
};

struct found_partition {
    int32_t id;
    const struct partition *known; /* as the topic's `known` has it, or NULL */
    struct logs logs;              /* at most one of each broker; empty if it was found nowhere */
    const struct replica_log *best;
    struct broker_list replicas, isr;
    int64_t leader_epoch; /* the highest that the snapshot and the logs show */
};

enum topic_fate {
    FATE_KNOWN,
    FATE_NEW,       /* no znode tells of it */
    FATE_RECREATED, /* the znodes tell of an earlier topic of this name */
    FATE_DELETED,   /* the disks hold nothing of it, or only strays */
};

struct found_topic {
    const char *name;
    const char *id; /* or NULL */
    enum topic_fate fate;
    const struct topic *known; /* with FATE_KNOWN, unless its znode was unreadable; else NULL */
    bool known_from_present;   /* that is ZooKeeper's, which is newer than the snapshot's */
    bool may_be_recreated;     /* it has no id, and nothing on the disks is as old as the snapshot */
    VEC(struct found_partition) partitions;
};

struct survey {
    struct coverage coverage;
    VEC(struct found_topic) topics; /* the chosen ones, by name; none if the snapshot is all there is */
    struct names nowhere;           /* partitions of which no disk that was read has a log that can be trusted */
    struct names unreadable;        /* partitions with a log that could not be read, and why */
    struct names strays;            /* logs that no replica will use: "orders-0 on broker 3" */
    struct names moved, added;      /* partitions, against what was known */
    struct names thinned;           /* partitions that get fewer replicas than they had, where a disk is not seen */
    struct broker_list behind;      /* brokers with a replica that is not in sync */
    int64_t highest_epoch, highest_producer_id; /* on any disk, or NOT_RECORDED */
};

static inline const struct found_topic *survey_topic(const struct survey *survey, const char *name)
{
    return VEC_SEARCH(&survey->topics, &name, compare_by_name);
}
