/* Consumer groups, as their coordinators told them. A name is any text: make it printable when it is shown. */
#pragma once
#include "model/plan.h"

enum { MEMBERS_UNKNOWN = -1, NO_COMMIT = -1 };

struct group_partition {
    const char *topic;
    int32_t partition;
    bool assigned;     /* to a member, now */
    int64_t committed; /* the next offset that the group will read, or NO_COMMIT */
};

struct consumer_group {
    const char *name;
    broker_id coordinator;
    int32_t members;  /* 0 also for consumers that pick their partitions themselves; or MEMBERS_UNKNOWN */
    bool rebalancing; /* it has members, and they have no partitions for the moment */
    VEC(struct group_partition) partitions; /* sorted */
};

struct consumer_groups {
    VEC_FIELDS(struct consumer_group); /* sorted by name; none without partitions */
    const char *gap;                   /* why groups may be missing from these; NULL if none are */
};

const struct group_partition *group_partition(const struct consumer_group *group, const char *topic,
                                              int32_t partition); /* or NULL */
