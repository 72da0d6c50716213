/* A new leader of a partition of __consumer_offsets or __transaction_state reads its whole log before it serves the
 * groups or producers that live there. Pure. */
#pragma once
#include "model/cluster.h"
#include "model/sizes.h"

#define TOPIC_OFFSETS "__consumer_offsets"
#define KEY_SEGMENT_BYTES "segment.bytes"

/* From this size the log is not being compacted, and takes minutes to read. */
int64_t huge_coordinator_log_bytes(const struct cluster *cluster, const char *topic);
/* Of `changes`, the first of each target is to lead; with no target, any other replica may. NULL if none of those logs
 * is known to be huge. `sizes` may be NULL. */
const char *slow_coordinators_text(struct arena *arena, const struct cluster *cluster, const struct sizes *sizes,
                                   const struct plan *changes);
