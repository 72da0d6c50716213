/* Puts questions to the brokers that ZooKeeper lists. */
#pragma once
#include "kafka/kafka.h"
#include "model/cluster.h"

struct asker {
    struct kafka *kafka;
    const char *listener; /* NULL for the first that has the protocol */
    enum security_protocol protocol;
    int64_t timeout_ms; /* for a question that sets none */
    bool required;      /* --ask-brokers yes */
};

struct endpoints asker_endpoints(struct arena *arena, const struct asker *asker, const struct cluster *cluster);
/* Asks all registered brokers. NULL if `asker` is: the brokers are not to be asked. */
struct cluster_view *asker_ask(struct arena *arena, const struct asker *asker, const struct cluster *cluster,
                               struct question question);
