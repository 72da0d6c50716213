/* The three actions of kafka-reassign-partitions.sh. Each gives false after a failure; if that fills `ctx->err`, the
 * caller prints it as Kafka would. */
#pragma once
#include "compat/tool.h"

enum { NO_THROTTLE = -1 };

bool reassign_generate(struct context *ctx, const char *topics_file, const char *broker_list, bool ignore_racks);
bool reassign_execute(struct context *ctx, const char *plan_file, int64_t throttle);
bool reassign_verify(struct context *ctx, const char *plan_file, bool preserve_throttles);

/* Refuses a plan with no partitions, and one that names a log directory. */
bool reassign_read_plan(struct context *ctx, const char *path, struct plan *plan);
/* Every partition of those of the sorted `topics` that exist. */
struct plan current_assignment(struct arena *arena, const struct cluster *cluster, const struct names *topics);
