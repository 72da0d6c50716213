/* Asks one broker for the consumer groups that it coordinates. */
#pragma once
#include "kafka/pool.h"

/* Fills `groups` and `groups_answer`. */
bool ask_groups(struct link *link, const struct round *round, struct broker_view *broker);
