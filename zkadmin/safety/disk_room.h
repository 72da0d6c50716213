/* Whether a broker's disks can take a new replica now. A full disk takes its log directory offline, or ends the broker.
 * Pure. */
#pragma once
#include "model/capacity.h"
#include "model/cluster.h"

/* The copies that a broker is to get together. */
struct arrivals {
    double bytes, last_bytes; /* of all, and of the last of them */
    const char *path;         /* the log directory that the plan names for the last, or NULL */
};

/* Why they do not fit, as a clause; NULL if they do, or if that is not known. Reads `cluster->view`, which must be of
 * all partitions, or NULL. */
const char *disk_shortage(struct arena *arena, const struct cluster *cluster, const struct capacities *capacities,
                          broker_id id, struct arrivals arrivals);
/* What the brokers last told, else `recorded`, else 0. */
double arriving_bytes(const struct cluster *cluster, const char *topic, int32_t partition, int64_t recorded);
