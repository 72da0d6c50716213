/* Asks one broker for the consumer groups that it coordinates. */
#pragma once
#include "kafka/exchange.h"

/* Fills `groups` and `groups_answer`. */
bool ask_groups(struct link *link, struct broker_view *broker);
