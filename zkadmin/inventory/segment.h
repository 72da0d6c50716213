/* The two ends of a log segment, from the headers of its batches. Message formats 0, 1 and 2. */
#pragma once
#include "model/inventory.h"

struct segment {
    int log, index; /* descriptors; `index` is -1 if there is no such file */
    int64_t base_offset, size;
};

/* What the headers that were read do not give is NOT_RECORDED. */
struct segment_ends {
    bool has_batches;
    int64_t end_offset; /* after the last whole batch */
    int64_t last_epoch, first_ms, last_ms, highest_producer_id, trailing_zeros;
    int64_t torn_at; /* the place of bytes that are neither a whole batch nor padding. Kafka cuts the log there */
    bool indexed;    /* the index led to the end; else every header was read */
    int64_t bytes_read;
};

/* False, with errno set, if the log cannot be read. A bad index only costs time. */
bool segment_read_ends(const struct segment *segment, struct segment_ends *ends);
/* Of a producer state snapshot. NOT_RECORDED if it has no entry, or is not whole. */
int64_t highest_producer_id_in(const char *bytes, size_t length);
