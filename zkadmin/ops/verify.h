/* `verify`: how far a plan has come. */
#pragma once
#include "ops/task/task.h"
#include "progress/copy_meter.h"
#include "progress/progress.h"

enum verify_depth {
    VERIFY_BYTES_IF_UNFINISHED,
    VERIFY_BYTES,
    VERIFY_RATES, /* too, which takes two seconds */
};

struct verification {
    const struct cluster *cluster;
    const struct run *run;
    struct progress progress;
    struct copied_bytes bytes;
    int64_t rate, left_ms; /* 0 and -1 if they were not measured */
    const char *trouble;   /* why the copies do not gain, or NULL */
};

bool verify_plan(struct task *task, const struct plan *plan, enum verify_depth depth, struct verification *result);
