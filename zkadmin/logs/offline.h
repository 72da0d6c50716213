/* Replicas that cannot catch up by themselves. ZooKeeper shows a dead broker, but only a view shows a failed disk.
 * `view` may be NULL. */
#pragma once
#include "model/cluster.h"
#include "model/view.h"

/* Of the registered brokers; sorted. */
struct broker_list brokers_with_failed_disk(struct arena *arena, const struct cluster *cluster,
                                            const struct cluster_view *view);
/* Before Kafka 2.7 the controller does not tell a broker that a replica is new. A broker with a failed disk then
 * takes it for one that lay there, and does not create it. */
bool copies_hang_on_a_failed_disk(const struct cluster *cluster, const struct cluster_view *view);
/* Takes one of the partition's replicas. */
bool replica_is_on_failed_disk(const struct cluster *cluster, const struct cluster_view *view, const char *topic,
                               const struct partition *partition, broker_id id);
bool partition_has_offline_replica(const struct cluster *cluster, const struct cluster_view *view, const char *topic,
                                   const struct partition *partition);
/* No leader, though it is neither new, nor being deleted, nor unreadable. */
bool partition_is_offline(const struct cluster *cluster, const struct topic *topic, const struct partition *partition);
