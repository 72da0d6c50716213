/* What a job that moves partitions leaves for its caller to print. */
#pragma once
#include "report/runs/results.h"

/* After an early failure, all is zero. */
struct run_outcome {
    struct run_report report;
    const struct dry_run *dry_run; /* one of these two */
    const struct run_result *result;
    struct names lines; /* the result in words, as far as it is good */
};
