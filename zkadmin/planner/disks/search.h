/* Evens the disks of one broker. Only numbers: planner/disks/disks.c knows what they stand for. */
#pragma once
#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

enum { NO_DISK = -1 };

struct disk_bin {
    int64_t low, share, high; /* its band */
    int64_t nearly_full;      /* the load from which it is that; 0 for all disks if their sizes are not known */
    int64_t load;             /* given: of what cannot move. Afterwards: of everything */
    int64_t room;             /* for new replicas, which come while all old ones are still there */
    int64_t freed;            /* by the replicas that leave the broker, before any moves between disks */
};

struct disk_item {
    int64_t bytes; /* more than 0 */
    int home;      /* where it is now; NO_DISK for a new replica, which costs nothing to place */
    int disk;      /* the result */
    size_t tag;    /* the caller's; it breaks ties */
};

struct disk_problem {
    VEC(struct disk_bin) bins;
    VEC(struct disk_item) items; /* they get sorted */
    int64_t budget;              /* of bytes to move */
};

/* Brings every disk into its band with as few bytes as it finds, or else close. Gives the bytes that move. */
int64_t disk_search(struct arena *arena, struct disk_problem *problem);
