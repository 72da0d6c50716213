/* Whether what the operator wanted holds now. A plan that is carried out does not prove it: partitions may have been
 * left out of it, or created since. Pure. */
#pragma once
#include "model/choice.h"
#include "model/run.h"

struct goal_status {
    struct plan held;           /* partitions with a replica on a broker that was to be emptied */
    struct broker_list holders; /* those brokers */
    struct names kept_topics;   /* outside the goal or being deleted, with a replica on such a broker */
    struct plan led;            /* a demoted broker is their leader or their first replica, and they have another */
    struct plan sole;           /* they have no replica but on demoted brokers */
    struct plan other_factor;
    struct plan offline; /* with a replica on a dead broker, or on a disk that the cluster's view shows as failed */
    struct names unknown_topics; /* of the goal, and unreadable */
};

bool run_goal_is_set(const struct run_goal *goal);
/* Needs all topics, and the states of partitions on demoted brokers. `topics` is sorted, or NULL for all;
 * `only_partitions` is as in model/choice.h. */
struct goal_status goal_status_of(struct arena *arena, const struct cluster *cluster, const struct run_goal *goal,
                                  const struct names *topics, const struct plan *only_partitions);
bool goal_holds(const struct goal_status *status);

/* Those of `topics`, or of all if it is NULL, whose own znode is unreadable. */
struct names unreadable_topics(struct arena *arena, const struct cluster *cluster, const struct names *topics);
/* Kafka gives a new partition as many replicas as partition 0 has, which during a run can be too many. This finds the
 * partitions that seem to have been added then. Each target is that of partition 0, and so tells the right number. */
struct plan partitions_added_too_wide(struct arena *arena, const struct cluster *cluster, enum run_kind kind,
                                      const struct run_body *body);
