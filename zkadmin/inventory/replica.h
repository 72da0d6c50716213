/* Reads the directory of one partition. */
#pragma once
#include "base/error.h"
#include "model/inventory.h"

struct reading_cost {
    int64_t bytes_read;
    size_t unindexed; /* segments of which every header had to be read */
};

/* The reading of one broker's disks. */
struct scan {
    struct arena *arena, *scratch;
    struct inventory *inventory;
    struct reading_cost cost;
};

/* Fills what the files in `path` tell of `log`. What is wrong with them goes to the log or to the inventory. */
void scan_replica(struct scan *scan, const char *path, struct replica_log *log);

/* A file that is missing has no content. If false, `err` has the file and the cause. Takes from `scratch`. */
bool scan_small_file(struct scan *scan, const char *path, struct text *content, int64_t *written_ms, struct error *err);
void scan_warn(struct scan *scan, const char *format, ...) PRINTF_LIKE(2, 3);
