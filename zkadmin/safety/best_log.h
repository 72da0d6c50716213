/* Which of the logs that stopped brokers hold of one partition has every acknowledged message. */
#pragma once
#include "model/inventory.h"

/* Above zero if `a` must lead so that nothing is lost, below if `b` must, and zero if either may. */
int compare_logs(const struct replica_log *a, const struct replica_log *b);
/* Whether `old` is left over from a topic of the same name that was deleted before `log` began. Before topic ids only
 * time tells that, and Kafka would mix the two. */
bool log_is_of_earlier_topic(const struct replica_log *old, const struct replica_log *log);
