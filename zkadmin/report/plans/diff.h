/* What `report` shows. */
#pragma once
#include "cost/diff.h"
#include "cost/plan_cost.h"

#include <stdio.h>

struct diff_report {
    const char *before, *after;                 /* what was compared, in words */
    const char *before_heading, *after_heading; /* the same in a word, for the columns */
    struct diff diff;
    struct plan_cost plan_cost;
    struct plan unknown; /* moves of a plan whose partitions do not exist */
};

void report_diff(FILE *stream, struct arena *arena, const struct diff_report *report);
void report_diff_json(FILE *stream, const struct diff_report *report);
