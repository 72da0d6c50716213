/* The step that `plan` and `rebalance` share: from the options to a plan and what it costs. */
#pragma once
#include "cli/context.h"
#include "ops/plan.h"
#include "report/plans/planning.h"

/* After context_open. Refuses while a run is open, and a plan whose peak passes --capacity. */
bool planning_make(struct context *ctx, enum plan_use use, struct planning *planning);
void planning_warn(struct context *ctx, const struct planning *planning, const struct goal *goal, enum plan_use use);
/* How good the plan is, in a few lines; `per_broker` puts the table of brokers first. */
void planning_report(FILE *stream, struct context *ctx, const struct planning *planning, bool per_broker);
void planning_report_balance(FILE *stream, struct context *ctx, const struct planning *planning); /* its last part */

/* Shows the findings and gives false if the plan of `input` would take a broker past --capacity. */
bool planning_fits_capacity(struct context *ctx, const struct plan_cost_input *input);
