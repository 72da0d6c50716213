/* What consumers read, which no request to a broker tells: it comes from the operator's monitoring. */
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
    const char *counter; /* the name of a series that looks like a running total and not like a rate; or NULL */
};

/* Sorts, and adds up the rates of one topic or partition: each broker reports its own part. */
void traffic_settle(struct traffic *traffic);
/* Replaces each `bytes_out`. What a topic has beyond the rates of its partitions is shared among the other partitions:
 * by their produce rates, else by their sizes, else evenly. Gives the topics that the sizes lack, sorted. */
struct names traffic_apply(struct arena *arena, const struct traffic *traffic, struct sizes *sizes);
