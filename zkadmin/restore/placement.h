/* Which of the logs that were found become replicas, and which of those are in sync. */
#pragma once
#include "restore/found.h"

/* Fills the replicas and the ISR of each partition, and the survey's lists. The best log is always in the ISR. */
void place_replicas(struct arena *arena, const struct restore_order *order, struct survey *survey);
const char *log_name(struct arena *arena, const struct replica_log *log); /* orders-0 on broker 3 */
