/* What every planner is given: the partitions that are being planned, and a layout with a row for each. */
#pragma once
#include "planner/targets.h"

struct partition_info {
    const struct topic *topic;
    const struct partition *partition;
    struct broker_list replicas; /* as they are, or as a move in flight will leave them */
    bool is_moving, in_sync;
    enum obstacle obstacle; /* with one, its row is pinned where it is and only counts as load */
};

struct problem {
    struct arena *arena;
    const struct cluster *cluster;
    const struct goal *goal;
    struct targets targets;
    struct layout layout;                   /* its rows hold only what is pinned, until fill_rows */
    struct partition_info *partitions;      /* one for each row */
    VEC(struct partition_info) constrained; /* of chosen topics that have placement constraints; they have no row */
    int32_t *other_leaders;                 /* on each broker, of topics that are not being planned */
    int64_t forced_copies;                  /* that every plan for this goal needs, even one that ignores racks */
    int64_t replaced;                       /* those of them that --replace dictates, which the layout takes as made */
};
