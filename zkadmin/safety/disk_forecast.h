/* Whether a whole plan fits the disks. It books the copies as a run would make them: the largest first, each when
 * disk_room.h lets it, and with the space that old replicas leave. So a run can finish what passes here. Pure. */
#pragma once
#include "cost/plan_cost.h"
#include "safety/disk_room.h"

struct forecast_input {
    struct plan_cost_input cost;
    const struct cluster_view *view; /* the log directories as they are now, or NULL */
    enum dir_choice choice;          /* on the brokers that do not refuse to be told */
    bool all_at_once;                /* in one request, so that no copy waits for room */
    bool keeps_leaders;              /* --phase data: no leader's replica goes before all copies are made */
};

/* A copy for which no room ever comes. */
struct misfit {
    broker_id broker;
    struct arrival arrival;
    const char *why;
    int64_t left; /* in its directory */
};

struct misfits {
    VEC_FIELDS(struct misfit);
};

/* A broker that gets new replicas. The bytes are those that count against `capacity`. */
struct target_forecast {
    broker_id id;
    int64_t capacity;     /* the tighter of its limits; 0 if neither is known */
    int64_t peak, after;  /* with all old and new replicas at once; and when the plan is done */
    int64_t growth;       /* what producers add meanwhile, which is part of both */
    int64_t largest_disk; /* or 0 */
    bool is_unchecked;    /* its space is not known, and the operator has not waived that */
};

struct disk_forecast {
    struct plan_cost cost;
    VEC(struct target_forecast) targets; /* by id */
    struct misfits copies, disk_moves;
    struct disk_moves placed; /* sorted: each new replica, with the directory that a run copies it to as its `to` */
    int64_t fullest;          /* the bytes of the broker that holds most today */
};

/* Without sizes, each target is unchecked. */
struct disk_forecast disk_forecast_of(struct arena *arena, const struct forecast_input *input);

/* Where the size of a target's disks is not known, the others stand in for it: what one broker holds today is taken to
 * fit on each. This says whether the target would be so far beyond that that it is not safe to go on. Without sizes,
 * replicas are counted. */
bool target_outgrows_others(const struct disk_forecast *forecast, const struct target_forecast *target);
