/* What consumers read, by their groups: each one that reads a partition reads all that is produced to it. */
#pragma once
#include "model/groups.h"
#include "model/sizes.h"

/* Fills each `bytes_out`. `sizes` has produce rates, and a view with VIEW_OFFSETS. If no group reads, they stay
 * unknown: the cluster then has readers of another kind. */
void group_traffic_apply(const struct consumer_groups *groups, struct sizes *sizes);
