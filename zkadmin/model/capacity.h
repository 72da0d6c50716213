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
