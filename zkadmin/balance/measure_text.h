/* Measures of load as they are shown. */
#pragma once
#include "balance/bands.h"

static inline bool measure_is_count(enum measure measure)
{
    return measure == MEASURE_REPLICAS || measure == MEASURE_LEADERS;
}

/* "bytes held", "bytes in", "bytes out" or "bytes sent" or "bytes led", "replicas", "leaders". */
const char *measure_name(enum measure measure, const struct sizes *sizes);
const char *measure_id(enum measure measure, const struct sizes *sizes); /* "bytes_held": for JSON and metrics */
int64_t measure_whole(double amount);                                    /* rounded, and never beyond the type */
const char *measure_text(struct arena *arena, enum measure measure, const struct sizes *sizes, double amount);
