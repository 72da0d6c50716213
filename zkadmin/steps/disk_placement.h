/* The log directory of each new replica. Kafka alone would take the one with the fewest partitions. Pure. */
#pragma once
#include "steps/situation.h"

/* For a batch that is to be submitted: the directory of each new replica on a broker that has several. */
struct disk_requests place_new_replicas(struct arena *arena, const struct situation *s, const struct batch *batch);
