/* How large and how busy partitions are: from the operator's files, or else from the brokers. */
#pragma once
#include "ops/task/task.h"

enum sizes_wanted { SIZES_ONLY, SIZES_AND_RATES };

/* Reads --sizes and --traffic, and needs no open source. `*sizes` is NULL without --sizes. */
bool task_read_sizes(struct task *task, const struct sizes **sizes);
/* From --sizes, else from the brokers, whose answer is then put in `*view`; `*sizes` is NULL if neither tells.
 * --traffic is added to either; without it, rates come with the bytes that consumer groups read. */
bool task_sizes(struct task *task, const struct cluster *cluster, enum sizes_wanted wanted, const struct sizes **sizes,
                const struct cluster_view **view);
/* Without rates, after task_meet_brokers. It leaves `*sizes` alone if that is set. */
bool task_complete_sizes(struct task *task, const struct sizes **sizes);
/* Replaces `*sizes`, which may be NULL, by what `view` tells, and keeps their rates. */
bool task_sizes_of_view(struct task *task, const struct cluster_view *view, const struct sizes **sizes);
