/* What `sizes` says of the file that it has saved. */
#pragma once
#include "model/plan.h"

#include <stdio.h>

struct saved_sizes {
    const char *path;
    size_t brokers, partitions;
    int64_t bytes; /* of all replicas */
    struct plan unsized;
};

void report_saved_sizes_json(FILE *stream, const struct saved_sizes *saved);
