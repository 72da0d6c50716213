/* The newest message of one replica, which tells under which leader that log was last written. */
#pragma once
#include "base/vec.h"
#include "model/brokers.h"

enum { EPOCH_UNKNOWN = -1 };

struct log_tip {
    const char *topic;
    int32_t partition;
    broker_id broker;
    int32_t leader_epoch; /* EPOCH_UNKNOWN if the broker did not tell; the next two then mean nothing */
    /* "Newest" is by timestamp, which producers set, so other messages may follow it. */
    int64_t offset, timestamp_ms;
};

struct log_tips {
    VEC_FIELDS(struct log_tip); /* sorted by topic and partition */
};
