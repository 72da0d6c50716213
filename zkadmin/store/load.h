/* Znodes to a cluster, in parts, since a command reads only what it needs: states cost 25 times the rest. */
#pragma once
#include "model/cluster.h"
#include "store/source.h"

/* The controller, requests, brokers and topics. `topics` is sorted, or NULL for all; those that do not exist are left
 * out. Requests are read before topics, so if a request is gone, the topics show what became of it. */
struct cluster *cluster_load(struct arena *arena, const struct source *source, const struct names *topics,
                             struct error *err);
/* The states of the partitions in `only`, or of all that were loaded if it is NULL. */
bool cluster_load_states(struct arena *arena, const struct source *source, struct cluster *cluster,
                         const struct plan *only, struct error *err);
/* The configs of all brokers, and of `topics`, or of all that were loaded if it is NULL. */
bool cluster_load_configs(struct arena *arena, const struct source *source, struct cluster *cluster,
                          const struct names *topics, struct error *err);
/* The topics of a plan, with the states of its partitions. */
struct cluster *cluster_load_for_plan(struct arena *arena, const struct source *source, const struct plan *plan,
                                      struct error *err);
