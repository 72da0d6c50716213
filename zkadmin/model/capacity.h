/* How many bytes each broker's disks hold. */
#pragma once
#include "model/view.h"

struct broker_capacity {
    broker_id id;
    int64_t bytes;
};

/* What the operator said with --capacity. */
struct capacities {
    VEC_FIELDS(struct broker_capacity); /* sorted by id */
    int64_t others;                     /* of the brokers that are not listed; 0 if it was not given */
};

/* The operator's figure, else the broker's own from Kafka 3.3, else 0. Either pointer may be NULL. */
int64_t capacity_of(const struct capacities *given, const struct cluster_view *view, broker_id id);

/* Of the log directories that work, each file system once. All but `replica_bytes` are 0 before Kafka 3.3. */
struct disk_space {
    int64_t total, usable;
    int64_t largest; /* the total of one of them */
    int64_t replica_bytes;
};

struct disk_space disk_space_of(const struct broker_view *broker); /* which may be NULL */
int64_t bytes_sum(int64_t a, int64_t b);                           /* of two that are not negative; it does not wrap */
