/* Single partitions among the chosen topics. A topic that has an entry in `only_partitions` is chosen only with those
 * partitions, and any other chosen topic is chosen whole. `only_partitions` is sorted, and may be NULL. */
#pragma once
#include "model/cluster.h"

bool topic_is_partly_chosen(const struct plan *only_partitions, const char *topic);
/* Whether a partition of a chosen topic is chosen. */
bool partition_is_chosen(const struct plan *only_partitions, const char *topic, int32_t partition);
/* Takes the other partitions of those topics out of the cluster. */
void cluster_keep_chosen_partitions(struct cluster *cluster, const struct plan *only_partitions);
