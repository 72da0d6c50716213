/* The produce rates of partitions: the mean of --history where the logs tell it, and else as measured for --over. */
#pragma once
#include "logs/produce_rates.h"
#include "ops/task/task.h"

struct told_rates {
    struct produce_rates rates;
    struct rate_origin origin;
};

/* `*view` is whole and has VIEW_OFFSETS; a later one may replace it. Topics that `cluster` has not loaded may get no
 * rate. */
bool task_produce_rates(struct task *task, const struct cluster *cluster, const struct cluster_view **view,
                        struct told_rates *told);
/* The marks of those partitions' logs, from the brokers that answered in `first`. */
const struct cluster_view *task_ask_history(struct task *task, const struct cluster *cluster,
                                            const struct cluster_view *first, struct question question);
