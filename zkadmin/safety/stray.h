/* The judge of a copy onto a stray. Kafka takes the stray for the new replica, and cuts it down to the leader's log. */
#pragma once
#include "model/view.h"
#include "safety/verdict.h"

/* Whether the stray on `broker` may hold more than its leader. Needs a view of the log directories. */
bool stray_may_be_last_copy(const struct cluster *cluster, const struct cluster_view *view, const char *topic,
                            int32_t partition, broker_id broker);
/* A broker that has not told its logs counts as having no stray, and `view` may be NULL. */
struct verdict judge_move_onto_strays(struct arena *arena, const struct cluster *cluster,
                                      const struct cluster_view *view, const struct move *move);
