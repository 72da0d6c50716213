/* The moves of a deleted request that the run does not take back. From 2.4 they carry on by their marks. Before, they
 * would keep old and new replicas for good, so they are requested again. Pure. */
#pragma once
#include "model/run.h"

struct hand_back {
    struct plan moves;    /* to request now */
    const char *withheld; /* those that it would harm, or that are unreadable, and why; or NULL */
    const char *begun;    /* of a cancel: moves in flight that it did not know of; or NULL */
};

struct hand_back plan_hand_back(struct arena *arena, const struct run *run, const struct cluster *cluster);
