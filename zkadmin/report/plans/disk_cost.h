/* What a plan does to the disks of each broker, for people and for scripts. */
#pragma once
#include "cost/disk_cost.h"
#include "format/json/write.h"

void report_disk_moves(FILE *stream, struct arena *arena, const struct disk_cost *cost);   /* a table, or nothing */
void report_disk_changes(FILE *stream, struct arena *arena, const struct disk_cost *cost); /* likewise */
void report_disk_summary(FILE *stream, struct arena *arena, const struct disk_cost *cost);
void report_disks_markdown(FILE *stream, struct arena *arena, const struct disk_cost *cost); /* a section of a ticket */
void report_disk_cost_json(struct json_writer *out, const struct disk_cost *cost); /* "disks"; `cost` may be NULL */
