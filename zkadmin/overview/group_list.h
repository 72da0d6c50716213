/* All consumer groups with their lag, as `describe --by group` gives them. */
#pragma once
#include "model/cluster.h"
#include "model/view.h"
#include "overview/amount.h"

struct lag_total {
    const char *name; /* of the group or the topic */
    size_t partitions;
    struct amount messages, bytes;
    size_t uncommitted, untold;    /* partitions that hold messages and have no commit; those whose leader is silent */
    size_t before_start, past_end; /* as in struct group_lag */
};

struct group_row {
    struct lag_total lag;
    const struct consumer_group *group;
    VEC(struct lag_total) topics; /* the farthest behind first */
};

struct group_list {
    VEC_FIELDS(struct group_row); /* likewise */
    const struct cluster *cluster;
    const char *gap; /* why groups may be missing; or NULL */
};

/* Only the cluster's topics count, and a group that reads none of them is left out. `view` has their offsets. */
struct group_list group_list_of(struct arena *arena, const struct cluster *cluster,
                                const struct consumer_groups *groups, const struct cluster_view *view);
