/* What `safe-to-stop` and `roll` share: which brokers are meant, and the warnings beside a verdict. */
#pragma once
#include "cli/context.h"
#include "report/restarts/stop.h"

/* Reads the LIST argument, before anything is opened. `*listed` is empty without one. */
bool stopping_read_list(struct context *ctx, struct broker_list *listed);
/* The listed brokers, or those of --rack, or else all that are registered. Needs all topics. */
bool stopping_choose(struct context *ctx, const struct cluster *cluster, struct broker_list listed,
                     struct broker_list *chosen);
struct stop_report stopping_judge(const struct context *ctx, struct arena *arena, const struct cluster *cluster,
                                  struct broker_list brokers, broker_id restarting, bool one_by_one);
/* Of moves that would stall, and znodes that --allow-downtime passed over. */
void stopping_warn(const struct context *ctx, const struct stop_report *report);
/* The way out of a STOP_NEVER. */
const char *stopping_hint(const struct context *ctx, const struct stop_verdict *verdict);
