/* How many bytes each broker's disks hold. */
#pragma once
#include "model/view.h"

#define CAPACITY_UNLIMITED INT64_MAX /* the operator does not care how large a disk is that nobody tells of */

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
/* What its replicas may take until it is full, by that figure and beside the other files on its open disks. */
int64_t space_for_replicas(const struct capacities *given, const struct cluster_view *view, broker_id id);
bool capacity_is_waived(const struct capacities *given, broker_id id); /* unlimited; `given` may be NULL */
bool capacities_name_a_size(const struct capacities *given);           /* which may be NULL */
const char *capacities_option_text(struct arena *arena, const struct capacities *given); /* "" if there are none */

/* Of the log directories that work, each file system once. All but `replica_bytes` are 0 before Kafka 3.3. */
struct disk_space {
    int64_t total, usable;
    int64_t largest; /* the total of one of them */
    int64_t replica_bytes;
};

struct disk_space disk_space_of(const struct broker_view *broker); /* which may be NULL */

/* Of one log directory. Before Kafka 3.3 it is an equal part of --capacity, and holds nothing but replicas. */
struct dir_space {
    int64_t total, used; /* the total is 0 if it is not known */
};

struct dir_space dir_space_of(const struct capacities *given, const struct broker_view *broker,
                              const struct log_dir *dir);
/* Where a size is not known, what the fullest of its kind holds today is taken to fit. Is this well beyond that? */
bool is_well_beyond(int64_t value, int64_t fullest);
bool bytes_outgrow(int64_t bytes, int64_t fullest);
int64_t bytes_sum(int64_t a, int64_t b); /* of two that are not negative; it does not wrap */
