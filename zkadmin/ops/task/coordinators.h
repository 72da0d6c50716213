/* The warning before a huge partition of __consumer_offsets changes its leader, for jobs that have no sizes. */
#pragma once
#include "ops/task/task.h"

/* Each asks only for the logs of Kafka's own topics, and says nothing if the brokers do not tell. */
void task_warn_of_slow_coordinators(struct task *task, const struct cluster *cluster, const struct plan *changes);
/* For those that `brokers` lead. The cluster has their states. */
void task_warn_of_stopping_coordinators(struct task *task, const struct cluster *cluster, struct broker_list brokers);
