/* How far a plan has come, for people and for scripts. `cluster` is the one that the progress was judged on. */
#pragma once
#include "format/json/write.h"
#include "progress/copies.h"

const char *progress_text(struct arena *arena, const struct progress *progress); /* 3 of 6 done, 3 in progress */
/* A row for each partition, the worst first and cut short if there are many; then the line above. */
void report_progress(FILE *stream, struct arena *arena, const struct progress *progress, const struct cluster *cluster);
void report_progress_json(FILE *stream, struct arena *arena, const struct progress *progress,
                          const struct cluster *cluster, struct copied_bytes bytes);
/* One line, if the bytes are known. `rate` is 0 and `left_ms` negative where they are not. */
void report_copied(FILE *stream, struct arena *arena, struct copied_bytes bytes, int64_t rate, int64_t left_ms);
