/* How far consumer groups are behind. `view` has VIEW_OFFSETS; ask for it after the groups. */
#pragma once
#include "model/view.h"

struct group_lag {
    int64_t messages;    /* between the commit and the end, as Kafka's own tool counts them */
    int64_t bytes;       /* of those that the log still holds, by the mean size of a message */
    size_t partitions;   /* that these two cover */
    size_t unknown;      /* partitions with a commit, whose leader did not tell its offsets */
    size_t before_start; /* of `partitions`: retention has deleted messages that the group had not read */
    size_t past_end;     /* of `partitions`: the log is shorter than the commit */
};

struct group_lag group_partition_lag(const struct group_partition *read, const struct cluster_view *view);
struct group_lag group_lag(const struct consumer_group *group, const struct cluster_view *view); /* the sum */
/* The messages that it has not read, and that are older than the period of `view`, which has VIEW_HISTORY. If the log's
 * ages are not known, that is all of them. 0 if its offsets are not known. */
int64_t unread_before_mark(const struct group_partition *read, const struct cluster_view *view);
