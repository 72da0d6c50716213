/* What a plan does to a cluster: each broker before, at the peak and after, and what that costs. */
#pragma once
#include "cost/batch_cost.h"
#include "cost/disk_fill.h"
#include "logs/log_growth.h"
#include "model/transit.h"

/* Leaders are the preferred ones, since those are what a plan decides. */
struct usage {
    int64_t replicas, leaders, bytes;
};

struct broker_change {
    broker_id id;
    const struct broker *broker; /* NULL if it is not registered */
    struct usage before, after;
    struct usage peak; /* with all of its old and new replicas at once: no order of batches needs more */
    int64_t copies_in, bytes_in, bytes_out;
    int64_t weight_in, weight_out; /* of those copies; see cost/batch_cost.h */
    bool is_in_plan;               /* a move has it in its target */
    bool has_capacity;             /* and sizes to hold against it */
    struct log_growth growth;      /* of the replicas at the peak */
    struct disk_fill peak_fill;    /* with that growth, if it gets a copy */
};

struct spread {
    struct usage least, most;
};

struct plan_cost_input {
    const struct cluster *cluster;
    const struct plan *plan;             /* moves of partitions that the cluster lacks are left out */
    const struct run *run;               /* or NULL */
    const struct sizes *sizes;           /* or NULL */
    const struct names *topics;          /* to count, sorted; NULL for all */
    struct broker_list brokers;          /* that shall end even; if empty, all but those that the plan empties */
    const struct pacing *pacing;         /* or NULL, if only the copies' time is wanted */
    int64_t throttle;                    /* then: bytes per second, or THROTTLE_OFF */
    const struct capacities *capacities; /* as the operator gave them, or NULL */
    bool moves_ended; /* count a partition in flight at its target, as the planner does, and not at its start */
    const struct produce_rates *rates; /* beside those of `sizes`; or NULL */
    const struct guards *guards;       /* of a new run, with `pacing`; or NULL, if no leader is handed over */
};

struct disk_cost;
struct failover_change;

struct plan_cost {
    VEC(struct broker_change) brokers; /* every one that is live or named, sorted by id */
    size_t partitions, changed, in_flight;
    int64_t copies, drops, leader_changes, bytes_copied;
    int64_t copies_across_racks, bytes_across_racks;
    bool knows_racks;     /* of both ends of every copy, and the brokers are in more than one */
    bool guesses_sources; /* a partition whose state was not read is taken to copy from its preferred leader */
    size_t hand_overs, extra_hand_overs;  /* see cost/hand_over.h */
    const struct plan_cost *other_choice; /* of this plan, with --copy-within-racks the other way; NULL if the same */
    bool copies_within_racks;             /* which of those two this is */
    struct spread before, after;
    bool has_sizes, sizes_from_brokers, has_all_topics, moves_ended;
    struct plan unsized;     /* partitions that the sizes lack; they count as empty */
    int64_t throttle;        /* of the broker that needs longest, which may have a lower rate of its own */
    int64_t batches, run_ms; /* an estimate for the whole run; `run_ms` is -1 if the time of its copies is unknown */
    int64_t weight_in_batches, reorders, elections; /* which that rests on */
    int64_t copy_ms;     /* what the busiest broker needs at the throttle; -1 without sizes or a throttle */
    int64_t growth_ms;   /* for how long producers add to the disks while a run could fill them */
    double busiest_copy; /* the highest produce rate of a partition that is copied */
    /* These are the caller's to set, and may be NULL. */
    const struct disk_cost *disks;          /* if log directories are planned */
    const struct failover_change *failover; /* see balance/failover.h */
};

struct plan_cost plan_cost_of(struct arena *arena, const struct plan_cost_input *input);
/* What crosses racks in a run with --copy-within-racks: bytes, or without sizes copies. Needs `guards`, but no pacing.
 */
int64_t least_across_racks(const struct plan_cost_input *input);
struct broker_change *plan_cost_broker(const struct plan_cost *plan_cost, broker_id id); /* or NULL */
bool plan_cost_batches_matter(const struct plan_cost *plan_cost); /* so that `copy_ms` alone would mislead */

static inline void add_bytes(int64_t *total, int64_t bytes)
{
    *total = bytes_sum(*total, bytes);
}
