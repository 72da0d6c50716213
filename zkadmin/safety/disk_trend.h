/* Whether a copy in flight has to be turned back before its disk fills. Pure.
 *
 * What a disk holds and what its copies still lack add up to a figure that copying does not change, however fast or
 * fitful it is. Only producers and other files make that sum rise, and it is their rate that is measured. */
#pragma once
#include "safety/disk_room.h"

enum { TREND_POINTS = 7 }; /* about a second apart */

struct trend_point {
    int64_t bytes, at_ms;
};

struct disk_trend {
    broker_id broker;
    const char *path; /* NULL for the broker's --capacity */
    size_t copies;    /* that the points are for */
    struct trend_point points[TREND_POINTS];
    size_t count;
};

/* The caller sets the arena. */
struct disk_trends {
    struct arena *arena;
    VEC(struct disk_trend) disks;
};

struct arrival_list {
    VEC_FIELDS(struct arrival);
};

struct disk_alarm {
    const char *why;  /* a clause; NULL if all is well */
    const char *path; /* the log directory; NULL if it is the broker's --capacity */
};

/* `copies` are in flight to this room, which is as the broker told at `now_ms`, on the steady clock. */
struct disk_alarm disk_trends_judge(struct arena *arena, struct disk_trends *trends, const struct room *room,
                                    const struct arrival_list *copies, int64_t now_ms);
void disk_trends_forget(struct disk_trends *trends, broker_id broker); /* when it is given new copies */
