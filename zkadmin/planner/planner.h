/* From a cluster and a goal to the least disturbing plan. Pure: the same input gives the same plan. */
#pragma once
#include "base/error.h"
#include "model/cluster.h"
#include "model/sizes.h"

struct replacement {
    broker_id old_id, new_id;
};

/* A zeroed goal evens all topics over all live brokers. */
struct goal {
    const struct names *topics; /* sorted; NULL for all */
    struct broker_list brokers; /* empty for all that are live */
    struct broker_list drain, demote;
    VEC(struct replacement) replacements;
    int32_t replication_factor; /* 0 keeps each partition's */
    int32_t min_isr;            /* the brokers' default; 0 if unknown */
    bool leaders_only, even_topics, ignore_racks;
    bool limits_copies;
    size_t max_copies;
    const struct sizes *sizes; /* NULL evens counts */
};

struct planned {
    struct plan plan;           /* changed partitions only; borrows topic names from the cluster */
    struct broker_list brokers; /* those that the replicas were spread over */
    bool racks_force_skew;      /* racks are the reason that the result is still uneven */
    int64_t bytes_lower_bound;  /* with sizes: no even plan copies less */
    struct plan undemoted;      /* partitions that a demoted broker still leads, as they have no other; no targets */
};

/* Whether the cluster must come with partition states and configs. All topics are always needed. */
bool goal_needs_states(const struct goal *goal);
/* NULL, with `err` set, if the goal is impossible. */
struct planned *plan_moves(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                           struct error *err);
