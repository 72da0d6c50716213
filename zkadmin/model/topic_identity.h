/* Tells a topic from a later one of the same name. */
#pragma once
#include "model/cluster.h"

/* What is remembered of a topic. A NULL id and a zxid of 0 are unknown. */
struct topic_identity {
    const char *id;
    int64_t created_zxid;
};

/* Of a topic of `then`, for comparison with `now`. Zxids say nothing across clusters, or across a restore. */
struct topic_identity topic_identity_in(const struct cluster *then, const struct topic *topic,
                                        const struct cluster *now);
bool topic_was_recreated(struct topic_identity then, const struct topic *now);
/* For two topics whose ids differ: whether it is still the same topic, whose znode was rewritten. */
bool topic_lost_its_id(const struct cluster *then, const struct topic *old, const struct cluster *now,
                       const struct topic *topic);
