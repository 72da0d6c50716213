/* The one judge of a change to a partition's replicas: for the preflight, each step of a run, cancel and rollback. */
#pragma once
#include "safety/verdict.h"

/* The partition needs its state, and its topic's config. */
struct replica_change {
    const char *topic;
    const struct partition *partition;
    struct broker_list to;
    /* Its replicas before the run added any. It may end with as few in sync as these, and be no worse off.
     * Empty if the move is being turned back, which is judged against the partition as it is. */
    struct broker_list origin;
};

/* Leaving it only the replicas `to`, at once. */
struct verdict judge_cut(struct arena *arena, const struct cluster *cluster, const struct guards *guards,
                         const struct replica_change *change);
/* Where it ends once all of `to` are in sync. */
struct verdict judge_move(struct arena *arena, const struct cluster *cluster, const struct guards *guards,
                          const struct replica_change *change);
/* The time while the new replicas of `to` catch up. */
struct verdict judge_copying(struct arena *arena, const struct cluster *cluster, const struct guards *guards,
                             const struct replica_change *change);
/* The same for a planner, which has no `to` yet. Without its state, the partition is taken to be in sync. */
struct verdict judge_any_copy(struct arena *arena, const struct cluster *cluster, const struct guards *guards,
                              const struct replica_change *change);
/* Asking the controller for `to` now: whichever of those three it leads to. */
struct verdict judge_request(struct arena *arena, const struct cluster *cluster, const struct guards *guards,
                             const struct replica_change *change);
