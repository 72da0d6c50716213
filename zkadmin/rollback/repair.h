/* What a rollback writes beside a run: znodes that were lost under running brokers, deleted topics, ACLs, quotas and
 * users. The snapshot may be old, so what the brokers tell wins, and what nobody tells is refused. Pure. */
#pragma once
#include "rollback/repair_input.h"

/* What to ask the brokers about: the topics whose znodes or configs come back. */
struct plan partitions_to_repair(struct arena *arena, const struct repair_input *input);
struct repair plan_repair(struct arena *arena, const struct repair_input *input);
