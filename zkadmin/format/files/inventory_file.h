/* The inventory file: versioned, checksummed JSON. tests/samples/inventory-v1.json is a whole one.
 *
 * zkadmin_inventory  the format's version
 * replicas           the logs of all disks, each with `dir` as an index into `dirs`. What is not recorded is left out
 * checksum           the CRC-32 of the rest, as it is written on one line, so a file that was reformatted stays good
 *
 * All other keys are the members of the structs in model/inventory.h. */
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
