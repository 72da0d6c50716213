/* How well replicas are spread over racks, measured against the best that the racks' sizes allow. */
#pragma once
#include "model/cluster.h"

struct racks {
    const struct cluster *cluster;
    size_t *of_broker;    /* for each of the cluster's brokers: its rack, counted from 1; 0 if it has none */
    size_t *fewest_pairs; /* for n replicas, up to `racked`: the fewest pairs of them that share a rack */
    size_t racked;        /* brokers that have a rack */
};

struct racks racks_of(struct arena *arena, const struct cluster *cluster);
/* How many more pairs share a rack than must. A broker whose rack is unknown shares none. */
size_t racks_crowding(const struct racks *racks, struct broker_list replicas);
