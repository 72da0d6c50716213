/* Where a new replica copies from, for the planner and for what a plan costs. */
#pragma once
#include "model/cluster.h"

/* The present leader, which a run keeps until the copy is done. If that is not known, the first live one of
 * `replicas`, or else the first. */
broker_id copy_source(const struct cluster *cluster, const struct partition *partition, struct broker_list replicas);

enum crossing { CROSSING_UNKNOWN, CROSSES_RACKS, STAYS_IN_RACK };

enum crossing copy_crossing(const struct broker *from, const struct broker *to); /* either may be NULL */
