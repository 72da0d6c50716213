/* What fits in one batch: in partitions, per broker, and in bytes of transaction. Pure. */
#pragma once
#include "cost/batch_cost.h"

struct limits {
    const struct cluster *cluster;
    size_t weight_left, per_broker; /* in the weights of cost/batch_cost.h */
    size_t bytes_left;
    size_t *into, *out_of; /* by position in cluster->brokers */
};

struct weights {
    int32_t on_broker, in_batch;
};

struct limits limits_new(struct arena *arena, const struct cluster *cluster, const struct pacing *pacing);
/* Counts the partition in if it fits. `to` is what is asked for; its first replica is the one to be elected. */
bool limits_admit(struct limits *limits, enum batch_kind kind, const char *topic, const struct partition *partition,
                  struct broker_list to, int32_t weight);
/* The same for a partition that takes less of the batch than of its brokers. */
bool limits_admit_weights(struct limits *limits, enum batch_kind kind, const char *topic,
                          const struct partition *partition, struct broker_list to, struct weights weights);
bool limits_are_reached(const struct limits *limits);
