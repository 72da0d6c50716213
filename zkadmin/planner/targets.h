/* The brokers that a goal places replicas on, numbered rack by rack. */
#pragma once
#include "planner/goal.h"
#include "planner/layout.h"

struct targets {
    struct broker_list sorted;
    broker_index *index; /* of each in `sorted` */
    broker_index *by_id; /* the same for each id from the lowest to the highest; NULL if they are far apart */
    broker_id *ids;      /* by index */
    int count, racks;
    int *rack, *rack_start;              /* as in a layout */
    bool *closed;                        /* likewise */
    struct broker_list open;             /* the others, sorted */
    struct broker_list with_failed_disk; /* targets or not */
};

bool targets_choose(struct arena *arena, const struct cluster *cluster, const struct goal *goal,
                    struct targets *targets, struct error *err);
broker_index targets_find(const struct targets *targets, broker_id id); /* or NOWHERE */
