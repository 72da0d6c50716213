/* What a reviewer wants to know of a plan, beyond its cost for each broker. */
#pragma once
#include "cost/diff.h"
#include "cost/plan_cost.h"

struct topic_cost {
    const char *name;
    int64_t partitions, copies, leader_changes, bytes_copied;
};

struct move_cost {
    struct placement_change change;
    int64_t bytes; /* of one replica, or SIZE_UNKNOWN */
    int64_t copies, bytes_copied;
};

struct plan_review {
    VEC(struct topic_cost) topics; /* the most copying first */
    VEC(struct move_cost) moves;   /* those that copy, likewise */
    struct plan lone;              /* changed partitions that have one replica, before or after */
    struct names internal_topics;
    int64_t copies_back, bytes_back; /* to return once the plan is done */
};

struct plan_review plan_review_of(struct arena *arena, const struct cluster *cluster, const struct diff *diff,
                                  const struct sizes *sizes); /* or NULL */
