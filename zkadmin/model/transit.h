/* Where a moving partition came from, and where it is going. In mid-move its znode lists old and new replicas together.
 */
#pragma once
#include "model/run.h"

/* Every partition in flight, with its target: those of the request, and those that only the topic znode marks. */
struct plan cluster_moves_in_flight(struct arena *arena, const struct cluster *cluster);
/* Its target in that plan, if it has a legal one; else its replicas. */
struct broker_list arrived_replicas(const struct plan *in_flight, const char *topic, const struct partition *partition);
struct broker_list transit_target(struct arena *arena, const struct cluster *cluster, const char *topic,
                                  const struct partition *partition);
/* Without the replicas that Kafka 2.4 and later mark as new. Their order is lost. */
struct broker_list transit_unmarked(struct arena *arena, const struct partition *partition);
/* Where it came from, if the znodes tell that for certain; else empty. Going back takes no guess. */
struct broker_list originals_in_znodes(struct arena *arena, const struct cluster *cluster, const struct topic *topic,
                                       const struct partition *partition);
/* Where it was before the open run, also between the run's phases; else as settled_replicas. */
struct broker_list transit_origin_of_run(struct arena *arena, const struct cluster *cluster, const struct run *run,
                                         const char *topic, const struct partition *partition);
/* What the open run has recorded of a partition, or NULL. `run` may be NULL. */
const struct move_record *open_run_record(const struct run *run, const char *topic, int32_t partition);
/* Moving, or part of the open run, which between its phases leaves one replica too many and the old leader. */
bool is_in_transit(const struct cluster *cluster, const struct run *run, const char *topic,
                   const struct partition *partition);
/* A partition's replicas, or in mid-move those that it set out from: for counting, since it may be a guess. */
struct broker_list settled_replicas(struct arena *arena, const struct cluster *cluster, const struct run *run,
                                    const char *topic, const struct partition *partition);

/* Among the partitions that are not in transit. `least` < `most` if they are mixed. */
struct factors {
    size_t least, most;
};

struct factors topic_factors(const struct cluster *cluster, const struct run *run, const struct topic *topic);
