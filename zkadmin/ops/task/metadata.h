/* Asks the brokers what they tell their clients, and compares it with ZooKeeper. */
#pragma once
#include "ops/task/task.h"
#include "safety/stale_metadata.h"

struct metadata_survey {
    struct stale_brokers stale;
    size_t brokers, topics; /* that answered; that any of them was asked about */
};

/* When the present controller took office, by ZooKeeper's clock; 0 if there is none. */
bool task_read_election_time(struct task *task, int64_t *elected_ms);
/* Asks those that have shown life. Where the cluster is too large to compare it whole, it is about the changes up to
 * `until_ms`. The cluster has all topics and states. */
struct metadata_survey task_survey_metadata(struct task *task, struct arena *arena, const struct cluster *cluster,
                                            int64_t elected_ms, int64_t until_ms);
/* Asks them again about just their oldest differences, then reads those znodes, and keeps what still differs. */
bool task_look_again_at_metadata(struct task *task, const struct cluster *cluster, struct stale_brokers *stale);
/* As load_lost_znodes, less the topics that somebody removed and made again: they have never had states to lose. */
bool task_find_lost_znodes(struct task *task, struct cluster *cluster);
