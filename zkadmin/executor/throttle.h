/* Changing the throttle from outside: that of the open run, even while another process drives it, or else that of
 * another tool's moves. */
#pragma once
#include "executor/executor.h"

struct throttle_change {
    const char *run_id; /* NULL if no run is open */
    size_t configs;     /* that change */
    struct rehearsal writes;
    bool has_more; /* than these, which shows once they are made */
};

/* What it would take to set `rate`, which may be THROTTLE_OFF. Reads only. */
bool throttle_prepare(struct arena *arena, struct zk *zk, int64_t rate, struct throttle_change *change,
                      struct error *err);
/* Prepares and commits until nothing is left to write, or until the run is no longer the one that was expected. */
bool throttle_apply(struct arena *arena, struct zk *zk, int64_t rate, const char *run_id, struct error *err);
