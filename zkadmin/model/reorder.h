#pragma once
#include "model/cluster.h"

/* Whether a new order of the same replicas takes effect at once. Before Kafka 2.4 it waits until all are in sync. */
bool topic_reorders_at_once(const struct cluster *cluster, const struct topic *topic);
