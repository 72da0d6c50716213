/* The snapshot file: versioned, checksummed JSON, as docs/snapshots.md describes it. */
#pragma once
#include "base/error.h"
#include "model/snapshot.h"

#include <stdio.h>

enum { SNAPSHOT_FILE_LIMIT = 2000 * 1000 * 1000 }; /* for file_read */

/* Whether a file's content is meant as a snapshot, sound or not, rather than as a plan. */
bool is_snapshot_text(const struct text *content);
/* NULL, with `err` set, if it is truncated, altered, of a newer format or no snapshot at all.
 * The result does not borrow `content`. */
struct snapshot *parse_snapshot(struct arena *arena, const char *file, const struct text *content, struct error *err);
struct snapshot *read_snapshot(struct arena *arena, const char *path, struct error *err);

void write_snapshot(FILE *stream, const struct snapshot *snapshot);
