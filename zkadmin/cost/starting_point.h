/* Whether the partitions of a plan set out from where an earlier picture of the cluster has them. Leaders do not
 * count, since they change with every restart; the order of the replicas does. */
#pragma once
#include "model/run.h"

/* Each gives a sentence for every partition that differs. */
struct names changes_since(struct arena *arena, const struct cluster *then, const struct cluster *now,
                           const struct plan *plan);
struct names changes_before_run(struct arena *arena, const struct cluster *then, const struct run_body *body);
