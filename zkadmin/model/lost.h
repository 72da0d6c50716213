/* Znodes that are gone while the brokers still work from memory, so that the harm comes with the next restart. */
#pragma once
#include "model/cluster.h"

struct lost_znodes {
    struct names folders; /* paths such as /config/topics, with none below another; in tree order */
    struct names topics;  /* that brokers serve, and whose own znode or a partition's state is gone; sorted */
    struct names configs; /* topics that exist, and whose config znode is gone; sorted */
    bool repair_is_open;  /* a rollback has put topics back, and the brokers have yet to take them */
    /* They were running when /config/changes was made anew. From Kafka 1.1 a broker does not watch it again. */
    struct broker_list deaf;
};

/* These take NULL, for a cluster in which nobody has looked. */
bool anything_is_lost(const struct lost_znodes *lost);
bool topic_is_lost(const struct lost_znodes *lost, const char *topic);
bool path_is_lost(const struct lost_znodes *lost, const char *path); /* with one of the folders */
/* Whether it is known to be older than Kafka 1.1, and so watches a folder of notices that was made anew. */
bool broker_watches_notices_again(const struct cluster *cluster, broker_id id);
/* "ZooKeeper has lost /config/users and the znodes of topic foo" */
const char *lost_text(struct arena *arena, const struct lost_znodes *lost);
