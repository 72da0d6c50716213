/* Whether the log directories that a run was to empty are empty now. Only their brokers can tell. */
#pragma once
#include "ops/task/task.h"

struct emptied_dirs_verdict {
    struct names shortfalls, achieved; /* a clause for each directory */
};

/* `cluster` has all topics. The goal is about `topics` and `only_partitions`, each NULL for all, and `plan` is its
 * run's. False if a broker does not tell. */
bool judge_emptied_dirs(struct task *task, const struct cluster *cluster, const struct replica_dirs *dirs,
                        const struct names *topics, const struct plan *only_partitions, const struct plan *plan,
                        struct emptied_dirs_verdict *verdict);
