/* How evenly a plan leaves the load. Each needs a planning that has sizes. */
#pragma once
#include "report/plans/planning.h"

/* Each measure before and after, against its band. */
void report_balance_table(FILE *stream, struct arena *arena, const struct planning *planning);
/* After a plan by load: what keeps each measure outside its band. After one by counts: what it leaves uneven. */
void report_balance_remarks(FILE *stream, struct arena *arena, const struct planning *planning);
/* Adds "balance" to the open object. This one also takes a planning without sizes. */
void put_balance(struct json_writer *out, const struct planning *planning);
