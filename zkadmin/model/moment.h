/* A place in ZooKeeper's history. A zxid numbers a transaction: the leader's epoch above, a counter from 1 below. */
#pragma once
#include <inttypes.h>

#define ZXID_FORMAT "0x%" PRIx64

static inline int64_t zxid_epoch(int64_t zxid)
{
    return zxid >> 32;
}

static inline int64_t zxid_counter(int64_t zxid)
{
    return zxid & UINT32_MAX;
}

/* As an operator names it. What happened at that zxid or in that millisecond is included. */
struct past_moment {
    enum { MOMENT_LATEST, MOMENT_ZXID, MOMENT_TIME } kind;
    int64_t value;
};

struct stamp {
    int64_t zxid, ms;
};
