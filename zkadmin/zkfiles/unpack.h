/* The two compressions of zookeeper.snapshot.compression.method: gz and snappy. */
#pragma once
#include "base/error.h"
#include "base/text.h"

bool is_packed(const struct text *content);
/* Replaces `content`. An error names the byte, and leaves the file to the caller. */
bool unpack(struct arena *arena, struct text *content, size_t limit, struct error *err);
