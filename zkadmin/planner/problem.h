/* A cluster and a goal, checked and turned into a layout; and the way from a solved layout back to a plan. */
#pragma once
#include "planner/targets.h"

struct subject {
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
    struct layout layout;            /* its rows hold only what is pinned, until fill_rows */
    struct subject *subjects;        /* one for each row */
    VEC(struct subject) constrained; /* of chosen topics that have placement constraints; they have no row */
    int32_t *other_leaders;          /* on each broker, of topics that are not being planned */
    int64_t forced_copies;           /* that every plan for this goal needs, even one that ignores racks */
    int64_t replaced;                /* those of them that --replace dictates, which the layout takes as made */
};

bool problem_pose(struct problem *problem, struct error *err); /* needs the first three fields */

/* These take the solved layout. */
bool problem_keeps_brokers(const struct problem *problem, int row); /* so that at most their order changes */
/* Each row's leader, or NOWHERE if none of its brokers may lead. */
broker_index *problem_choose_leaders(const struct problem *problem);
struct plan problem_plan(struct arena *arena, const struct problem *problem, const broker_index *leaders);
