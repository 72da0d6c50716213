/* Which consumer groups a shorter retention takes unread messages from. */
#pragma once
#include "ops/task/task.h"

/* Warns of those groups, or that they are not known. `cluster` has `topics` loaded. */
bool warn_of_unread_messages(struct task *task, const struct cluster *cluster, const struct names *topics,
                             int64_t retention_ms);
