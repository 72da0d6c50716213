/* What a plan means for racks: the copies that cross them, and who is busiest when one fails. */
#pragma once
#include "cost/plan_cost.h"
#include "format/json/write.h"

const char *across_racks_text(struct arena *arena, const struct plan_cost *plan_cost); /* NULL if it is not known */
/* If drained brokers could hand their leaderships over first: a heading, and a line for each choice. */
struct names hand_over_texts(struct arena *arena, const struct plan_cost *plan_cost);
void put_copying(struct json_writer *out, const struct plan_cost *plan_cost); /* into the open object */

/* In these, `change` may be NULL. */
void report_failover(FILE *stream, struct arena *arena, const struct failover_change *change);
void report_failover_markdown(FILE *stream, struct arena *arena, const struct failover_change *change);
void put_failover(struct json_writer *out, const struct failover_change *change);
