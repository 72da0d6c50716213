/* Inside check/: Kafka's own scripts as remedies, right for the cluster's release, address and login.
 * Each gives the command in backticks, followed by what the operator has to add, if anything. */
#pragma once
#include "check/inspection.h"

/* `setting` is key=value, or a key to remove. Of many topics, it takes the first MOST_TOPICS_IN_COMMAND, and says so.
 */
const char *suggest_topic_config(const struct inspection *in, const struct names *topics, const char *setting);
/* With NO_BROKER, the default of all brokers. From Kafka 1.1, and only for a key that is dynamic. */
const char *suggest_broker_config(const struct inspection *in, broker_id id, const char *setting);
const char *suggest_config_of_brokers(const struct inspection *in, struct broker_list brokers, const char *setting);
const char *zookeeper_word(const struct inspection *in); /* its address, quoted; a placeholder for a snapshot */
