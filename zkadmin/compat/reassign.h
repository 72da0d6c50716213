/* The three actions of kafka-reassign-partitions.sh. Each gives false after a failure; if that fills `ctx->err`, the
 * caller prints it as Kafka would. */
#pragma once
#include "compat/tool.h"

enum { NO_THROTTLE = -1 };

bool reassign_generate(struct context *ctx, const char *topics_file, const char *broker_list, bool ignore_racks);
bool reassign_execute(struct context *ctx, const char *plan_file, int64_t throttle);
bool reassign_verify(struct context *ctx, const char *plan_file, bool preserve_throttles);
