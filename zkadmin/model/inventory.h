/* What the log directories of one broker held when `zkadmin inventory` read them. */
#pragma once
#include "model/config.h"

#define KEY_HIGHEST_MANUAL_ID "reserved.broker.max.id"

enum { NOT_RECORDED = -1 };

/* The directory of one partition. A number that its files do not give is NOT_RECORDED. */
struct replica_log {
    const char *topic;
    int32_t partition;
    broker_id broker;
    const char *topic_id; /* from Kafka 2.8; else NULL */
    int64_t topic_id_ms;  /* when that was written down */
    int64_t bytes, segments;
    int64_t start_offset, end_offset;
    int64_t high_watermark;         /* as checkpointed, so it lags */
    int64_t last_epoch;             /* of the last batch; there is none before Kafka 0.11 */
    int64_t highest_epoch;          /* that the replica has heard of */
    int64_t first_ms, last_ms;      /* the timestamps of the first and of the last batch */
    int64_t oldest_segment_ms;      /* retention counts from this time or a later one; recorded if there is any batch */
    int64_t created_ms, written_ms; /* of the directory and of the last batch, by the broker's own clock */
    int64_t trailing_zeros; /* bytes at the end of the last batch: a power cut can leave more than its peers have */
    bool unassigned;        /* the broker ran on, and did not count it among its replicas */
    bool compacted;         /* the log cleaner has worked on it */
    const char *unreadable; /* why the numbers may fall short, or NULL */
};

struct inventory_dir {
    const char *path;
    const char *unreadable;       /* why it is not known what this disk holds, or NULL */
    VEC(struct replica_log) logs; /* sorted by topic and partition */
};

struct inventory {
    const char *file; /* for messages */
    const char *host;
    int64_t taken_ms;
    broker_id broker;
    const char *cluster_id; /* from Kafka 2.4; else NULL */
    bool running;
    bool from_properties;        /* the directories are all that server.properties names */
    struct config settings;      /* the defaults that decide what is deleted; empty unless `from_properties` */
    int64_t highest_producer_id; /* or NOT_RECORDED */
    struct names warnings;       /* of torn and damaged files, each with its place */
    VEC(struct inventory_dir) dirs;
};

struct inventories {
    VEC_FIELDS(struct inventory);
};

static inline bool log_has_messages(const struct replica_log *log)
{
    return log->oldest_segment_ms != NOT_RECORDED;
}

bool inventory_has_all_disks(const struct inventory *inventory);
size_t inventory_count_logs(const struct inventory *inventory);
bool is_topic_id(const char *text); /* 16 bytes in base64, as Kafka writes them */
