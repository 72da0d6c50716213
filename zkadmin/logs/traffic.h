/* What consumers read, by the operator's monitoring. That also sees the readers that have no group. */
#pragma once
#include "base/text.h"
#include "model/sizes.h"

enum { WHOLE_TOPIC = -1 };

struct traffic_rate {
    const char *topic;
    int32_t partition; /* or WHOLE_TOPIC */
    double bytes_per_second;
};

struct traffic {
    VEC_FIELDS(struct traffic_rate);
};

/* Sorts, and adds up the rates of one topic or partition: each broker reports its own part. */
void traffic_settle(struct traffic *traffic);
/* Replaces each `bytes_out`. What a topic has beyond the rates of its partitions is shared among the other partitions:
 * by their produce rates, else by their sizes, else evenly. Gives the topics that the sizes lack, sorted. */
struct names traffic_apply(struct arena *arena, const struct traffic *traffic, struct sizes *sizes);
