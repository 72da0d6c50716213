/* The consumer groups, from all coordinators. */
#pragma once
#include "model/view.h"
#include "ops/task/task.h"

/* A broker that does not tell is no error. It prints nothing: `groups->gap` says what is missing, also if
 * the brokers are not asked. `cluster` needs only its brokers. */
bool task_groups(struct task *task, const struct cluster *cluster, struct consumer_groups *groups);
/* Kafka leaves out in silence the groups of a user who may not describe the cluster, and the commits of topics that it
 * may not describe. Gives the cause if `view`, which may be NULL, shows either; else NULL. */
const char *groups_hidden_by_acls(const struct cluster_view *view);
