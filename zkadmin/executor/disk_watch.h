/* Keeps an eye on the disks that the batch in flight is copied to. safety/disk_trend.h decides. */
#pragma once
#include "executor/job.h"
#include "safety/disk_trend.h"
#include "steps/situation.h"

/* The caller sets `job` and the arena of `trends`. */
struct disk_watch {
    const struct job *job;
    struct disk_trends trends;
    const char *alarm; /* why the batch has to be turned back, or NULL. Once it is set, it stays */
};

/* After each new sample. */
void disk_watch_look(struct disk_watch *watch, struct arena *scratch, const struct situation *s,
                     const struct cluster_view *sample);
