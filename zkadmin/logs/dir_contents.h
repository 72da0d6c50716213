/* What one log directory holds, by its broker's word and the cluster's topics. The cluster needs all topics. */
#pragma once
#include "model/cluster.h"
#include "model/view.h"

struct dir_contents {
    struct plan replicas; /* with the copies that are on their way there from another disk */
    struct plan strays;
};

/* A failed directory lists nothing, and so holds all that its broker has lost. */
struct dir_contents dir_contents_of(struct arena *arena, const struct cluster *cluster, const struct cluster_view *view,
                                    const struct broker_view *broker, const struct log_dir *dir);
