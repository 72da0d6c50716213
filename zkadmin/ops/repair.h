/* The first stage of a rollback to a snapshot, which is no run: see rollback/repair.h. Each write is whole by itself
 * and conditional, so after an interruption the same command does the rest. */
#pragma once
#include "ops/run/takeover.h"
#include "rollback/repair.h"

struct repaired {
    struct repair repair;
    struct names done;      /* the lines of the preview that were carried out, or in a dry run would be */
    struct dry_run dry_run; /* of a dry run */
    bool config_is_lost;    /* even now, so that no run can set a throttle */
};

/* `only` is of enum only_part, and 0 for the default. After task_meet_brokers. */
bool repair_from_snapshot(struct task *task, const struct earlier *earlier, unsigned only, struct repaired *repaired);
