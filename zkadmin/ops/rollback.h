/* `rollback`: brings back the placement and configs of a file, or undoes a recorded run. With a snapshot, ops/repair.h
 * comes first. */
#pragma once
#include "ops/run/takeover.h"

struct rollback_order {
    const struct earlier *earlier; /* one of these two */
    const char *run_name;          /* an id, or "last" */
    bool no_configs;
    unsigned only; /* of enum only_part; 0 for the default */
};

enum error_kind roll_back(struct task *task, const struct rollback_order *order, struct run_outcome *outcome);
