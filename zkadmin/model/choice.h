/* Single partitions among the chosen topics. A topic that has an entry in `singles` is chosen only with those
 * partitions, and any other chosen topic is chosen whole. `singles` is sorted, and may be NULL. */
#pragma once
#include "model/cluster.h"
#include "model/view.h"

bool singles_limit_topic(const struct partition_refs *singles, const char *topic);
/* Whether a partition of a chosen topic is chosen. */
bool singles_allow(const struct partition_refs *singles, const char *topic, int32_t partition);
/* Takes the other partitions of those topics out of the cluster. */
void cluster_keep_singles(struct cluster *cluster, const struct partition_refs *singles);
