/* Replicas that lie on a broker's disks though no topic assigns them there. Kafka leaves them there. */
#pragma once
#include "model/cluster.h"
#include "model/view.h"

struct stray {
    const char *topic;
    int32_t partition;
    broker_id broker;
    const char *log_dir;
    int64_t bytes;
};

struct strays {
    VEC_FIELDS(struct stray); /* by broker, and there the largest first */
};

/* The cluster needs all topics. What is being moved or deleted, or cannot be read, is no stray. */
bool replica_is_stray(const struct cluster *cluster, broker_id broker, const char *topic, int32_t partition);
/* Those that both views show. With one view from before the cluster was read and one from after, a topic or a move
 * that came or went in between makes no stray. */
struct strays strays_of(struct arena *arena, const struct cluster *cluster, const struct cluster_view *before,
                        const struct cluster_view *after);
