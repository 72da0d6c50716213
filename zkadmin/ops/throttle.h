/* Changing the throttle from outside: that of the open run, even while another process drives it, or else that of
 * another tool's moves. */
#pragma once
#include "executor/executor.h"
#include "ops/task/task.h"

struct throttle_change {
    const char *run_id; /* NULL if no run is open */
    size_t configs;     /* that change */
    struct dry_run writes;
    bool has_more;           /* than these, which shows once they are made */
    struct names obstacles;  /* why some configs are left as they are */
    struct plan left_copies; /* of throttle_prepare_put_back: those that still need their throttle */
};

/* `throttle RATE`: asks, and sets the throttle of `chosen`: a rate, a range or THROTTLE_OFF. `change` is what that was
 * found to take, which a dry run leaves undone. */
bool change_throttle(struct task *task, const struct pacing *chosen, struct throttle_change *change);

/* For what a run that has ended left set: the operator's values come back, except on copies that go on. The first only
 * reads. */
bool throttle_prepare_put_back(struct arena *arena, struct zk *zk, struct throttle_change *change, struct error *err);
bool throttle_put_back(struct arena *arena, struct zk *zk, struct throttle_change *change, struct error *err);

/* Adds to `change` the transactions that make these lasting edits, outside any run. Reads only. */
bool throttle_prepare_edits(struct arena *arena, struct zk *zk, const struct cluster *cluster,
                            struct config_edits *edits, struct throttle_change *change, struct error *err);
/* Its transactions in order, up to the first that is not applied. */
enum commit throttle_commit(struct arena *arena, struct zk *zk, const struct throttle_change *change,
                            struct error *err);
/* All topics and all configs, also those of topics that are unreadable. */
struct cluster *throttle_load(struct arena *arena, const struct source *source, struct error *err);
