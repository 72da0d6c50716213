/* The room that Kafka can use on a broker: its disks up to the limit that a run obeys, less other files and strays. */
#pragma once
#include "model/capacity.h"
#include "model/cluster.h"

/* For all of its assigned replicas together; 0 if others leave nothing, and SIZE_UNKNOWN if neither the broker nor
 * --capacity tells a size. `given` and `view` may be NULL; the view is whole. It reads each replica of the broker. */
int64_t kafka_room(const struct cluster *cluster, const struct capacities *given, const struct cluster_view *view,
                   broker_id id);
