/* The topics as one broker last heard of them from a controller. It goes on serving them when their znodes vanish. */
#pragma once
#include "base/vec.h"
#include "model/brokers.h"

struct served_partition {
    int32_t id;
    broker_id leader;            /* NO_BROKER if it has none, or that broker is down */
    int32_t leader_epoch;        /* negative before Kafka 2.1 */
    struct broker_list replicas; /* in mid-move, old and new ones together */
    struct broker_list isr;      /* may be out of date: a leader tells the controller late */
};

struct served_topic {
    const char *name;
    const char *id;                          /* NULL before Kafka 2.8 */
    VEC(struct served_partition) partitions; /* sorted by id */
};

struct served_topics {
    VEC_FIELDS(struct served_topic); /* sorted by name */
};
