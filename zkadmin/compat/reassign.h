/* The three actions of kafka-reassign-partitions.sh. Each gives false after a failure; if that fills `ctx->err`, the
 * caller prints it as Kafka would. */
#pragma once
#include "compat/tool.h"

enum { NO_THROTTLE = -1 };

struct reassign_limits {
    int64_t throttle, dir_throttle; /* between brokers and between disks; or NO_THROTTLE */
    int64_t timeout_ms;             /* for brokers to create the replicas that have a log directory */
};

bool reassign_generate(struct context *ctx, const char *topics_file, const char *broker_list, bool ignore_racks);
bool reassign_execute(struct context *ctx, const char *plan_file, struct reassign_limits limits);
bool reassign_verify(struct context *ctx, const char *plan_file, bool preserve_throttles);
