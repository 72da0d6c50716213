/* Looking at the operator's goal again when a run has ended, or when there is nothing to do. */
#pragma once
#include "ops/task/task.h"

/* What the process that made the plan knows of its goal, beyond the run's record. */
struct planned_goal {
    const struct names *topics;         /* the chosen ones, or NULL for all */
    const struct plan *only_partitions; /* see model/choice.h */
    const char *shortfall;              /* why the plan will not reach it, or NULL */
};

struct goal_verdict {
    const char *shortfall; /* why the goal does not hold, or NULL */
    struct names achieved; /* lines such as "broker 4 is empty" */
    bool some_lag;         /* a partition that was only reordered has a replica that is not in sync */
};

/* Reads the cluster again. `plan` is that of the run which had this goal, and `planned` may be NULL. */
bool judge_run_goal(struct task *task, const struct run_goal *goal, const struct planned_goal *planned,
                    const struct plan *plan, struct goal_verdict *verdict);
/* Reads the run's topics again: fills `some_lag`, and warns of partitions that were added with too many replicas. */
bool review_moves(struct task *task, enum run_kind kind, const struct run_body *body, struct goal_verdict *verdict);
