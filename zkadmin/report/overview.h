/* What `describe` shows. With `per_partition`, also each partition's leader, replicas and ISR. */
#pragma once
#include "model/overview.h"

#include <stdio.h>

struct overview_style {
    bool per_partition;
    int64_t capacity; /* bytes of disk on each broker; 0 if unknown */
};

void report_overview(FILE *stream, struct arena *arena, const struct overview *overview, struct overview_style style);
void report_overview_json(FILE *stream, const struct overview *overview, struct overview_style style);
