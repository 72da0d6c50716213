/* What a plan costs and what it gains, for people and for scripts. */
#pragma once
#include "cost/plan_cost.h"
#include "format/json/write.h"

/* A row for each broker, then the summary. */
void report_plan_cost(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost);
void report_broker_changes(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost); /* those rows */
/* A few lines: the gain, which is the spread before and after; then the price, in copies, leaders and time. */
void report_plan_cost_summary(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost);
void report_plan_gain(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost);
void report_plan_price(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost);
void report_fill_and_time(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost); /* of the price */
/* Adds its members to the object that is open. */
void report_plan_cost_json(struct json_writer *out, const struct plan_cost *plan_cost);

/* Names the partitions that the sizes lack, if there are any. */
void report_unsized(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost);
/* Each gives NULL if no capacity is known. */
const char *fill_text(struct arena *arena, struct disk_fill fill);                       /* 81% */
const char *fullest_broker_text(struct arena *arena, const struct plan_cost *plan_cost); /* of those that get a copy */
const char *rack_heading(const struct plan_cost *plan_cost); /* NULL if no broker has a rack */
/* Begins a row of an array with the broker's "id", "live" and "rack". */
void json_begin_broker(struct json_writer *out, const struct broker_change *change);

/* For the preview of a run: a line if the disks of some target are not judged. The first gives NULL if all are; the
 * second takes a NULL stream. */
const char *unchecked_space_text(struct arena *arena, const struct plan_cost *plan_cost);
void report_unchecked_space(FILE *stream, struct arena *arena, const struct plan_cost *plan_cost);
