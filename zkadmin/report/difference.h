/* What `diff` shows. */
#pragma once
#include "model/comparison.h"
#include "model/difference.h"

#include <stdio.h>

struct diff {
    const char *before, *after; /* what was compared, in words */
    struct difference difference;
    struct comparison comparison;
    struct plan unknown; /* moves of a plan whose partitions do not exist */
};

void report_diff(FILE *stream, struct arena *arena, const struct diff *diff);
void report_diff_json(FILE *stream, const struct diff *diff);
