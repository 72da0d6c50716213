/* Whole files in, and whole files out or nothing. */
#pragma once
#include "base/error.h"
#include "base/text.h"

#include <stdio.h>
#include <sys/types.h>

/* "-" is standard input. The content is NUL-terminated. A file over `limit` bytes is refused. */
bool file_read(struct arena *arena, const char *path, size_t limit, struct text *content, struct error *err);
const char *file_display_name(const char *path);

/* Written beside its place and renamed there on commit, so that a crash or a full disk leaves the old file whole.
 * "-" is standard output; a device or a pipe is written directly. A link stays, and its target is replaced.
 * A file that exists keeps its owner and mode, unless `mode` is private and the old one is not. That holds for a
 * file behind standard output too. */
struct new_file {
    FILE *stream;
    const char *path, *target, *temporary;
};

bool new_file_open(struct arena *arena, struct new_file *file, const char *path, mode_t mode, struct error *err);
bool new_file_commit(struct new_file *file, struct error *err); /* closes it either way */

bool make_directories(struct arena *arena, const char *path, mode_t mode, struct error *err);
