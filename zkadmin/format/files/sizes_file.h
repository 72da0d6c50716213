/* What `kafka-log-dirs.sh --describe` prints, with or without its heading lines, and the keys that we add to it.
 * Version 2 also says how the rates came about; a file without rates stays at version 1. */
#pragma once
#include "format/json/read.h"
#include "model/sizes.h"

#include <stdio.h>

/* Settled, with a view that has VIEW_LOG_DIRS. Read the content with file_read and JSON_FILE_LIMIT. */
bool sizes_parse(struct arena *arena, const char *file, const struct text *content, struct sizes *sizes,
                 struct error *err);
void sizes_write(FILE *stream, const struct sizes *sizes); /* which must have a view */
