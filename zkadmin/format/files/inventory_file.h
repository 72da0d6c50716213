/* The inventory file: versioned, checksummed JSON, as docs/formats.md describes it. */
#pragma once
#include "base/error.h"
#include "model/inventory.h"

#include <stdio.h>

/* Adds those in `content`. There may be several in a row, and lines around them, as a loop over ssh leaves it. */
bool parse_inventories(struct arena *arena, const char *file, const struct text *content, struct inventories *out,
                       struct error *err);
/* Adds those of a file, or of each file in a folder. Files there that are not meant as one go to `passed_over`. */
bool read_inventories(struct arena *arena, const char *path, struct inventories *out, struct names *passed_over,
                      struct error *err);

void write_inventory(FILE *stream, const struct inventory *inventory);
