/* What `kafka-log-dirs.sh --describe` prints, with or without its heading lines. */
#pragma once
#include "format/json_read.h"
#include "model/sizes.h"

/* Settled. Read the content with file_read and JSON_FILE_LIMIT. */
bool sizes_parse(struct arena *arena, const char *file, const struct text *content, struct sizes *sizes,
                 struct error *err);
