/* What each server of the connect string said when it was asked alone. */
#pragma once
#include "base/vec.h"

#include <stdbool.h>

struct zookeeper_server {
    const char *address;
    const char *silence; /* why it did not answer, or NULL */
    bool has_kafka;
    size_t brokers;  /* that are registered there */
    size_t ensemble; /* equal for servers that hold the same znodes; from 0 */
};

struct zookeeper_servers {
    VEC_FIELDS(struct zookeeper_server); /* none if only one is named */
    size_t ensembles;
};
