/* What fits in one batch: in partitions, per broker, and in bytes of transaction. Pure. */
#pragma once
#include "model/run.h"

struct limits {
    const struct cluster *cluster;
    size_t partitions_left, bytes_left;
    size_t per_broker;
    size_t *into, *out_of; /* by position in cluster->brokers */
};

struct limits limits_new(struct arena *arena, const struct cluster *cluster, const struct pacing *pacing);
/* Counts the partition in if it fits. `to` is what is asked for; its first replica is the one to be elected. */
bool limits_admit(struct limits *limits, enum batch_kind kind, const char *topic, const struct partition *partition,
                  struct broker_list to);
