/* `rollback`: brings back the placement and configs of a file, or undoes a recorded run. */
#pragma once
#include "ops/run/takeover.h"

struct rollback_order {
    const struct earlier *earlier; /* one of these two */
    const char *run_name;          /* an id, or "last" */
    bool no_configs;
};

enum error_kind roll_back(struct task *task, const struct rollback_order *order, struct run_outcome *outcome);
