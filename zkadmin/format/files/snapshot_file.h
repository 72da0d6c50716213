/* The snapshot file: versioned, checksummed JSON. tests/samples/snapshot-v1.json is a whole one.
 *
 * zkadmin_snapshot  the format's version
 * taken_ms, cluster_id
 * moving            partitions in flight
 * unsettled         moves began during four reads in a row, so `moving` may lack some
 * left_out          paths whose credentials or children were not saved
 * checksum          see snapshot_sum.h
 * znodes            by the bytes of the path, with / lowest. A parent that is not listed holds null. Each has:
 *   path            below the chroot
 *   denied          true if it could not be read; then there is no other key
 *   data            a string, or null, which is not the same as empty
 *   bytes           numbers, in place of data that is not UTF-8
 *   stat            version, zxid of creation, zxid of the last change, and the times of both
 *   ephemeral       true, or absent
 *   acl             scheme, id and permissions of each entry; absent for the parent's */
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
