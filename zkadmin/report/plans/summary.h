/* How good a plan of ours is, in a few lines. */
#pragma once
#include "report/plans/planning.h"

/* `per_broker` puts the table of brokers first. */
void report_plan_summary(FILE *stream, struct arena *arena, const struct planning *planning, bool per_broker);
void report_planned_balance(FILE *stream, struct arena *arena, const struct planning *planning); /* its last part */
