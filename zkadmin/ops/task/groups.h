/* The consumer groups, from all coordinators. */
#pragma once
#include "model/groups.h"
#include "ops/task/task.h"

/* A broker that does not tell is no error. It prints nothing: `groups->gap` says what is missing, also if
 * the brokers are not asked. `cluster` needs only its brokers. */
bool task_groups(struct task *task, const struct cluster *cluster, struct consumer_groups *groups);
