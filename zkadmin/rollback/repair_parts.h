/* What the parts of plan_repair share. For rollback/ only. */
#pragma once
#include "rollback/repair_input.h"

struct repairer {
    struct arena *arena;
    const struct repair_input *in;
    struct repair out;
};

bool repair_wants(const struct repair_input *in, enum only_part part);
bool repair_chooses(const struct repair_input *in, const char *topic);
/* The pointer holds until the next write is begun. */
struct txn *begin_write(struct repairer *r, const char *format, ...) PRINTF_LIKE(2, 3);
void add_config_notice(struct repairer *r, struct txn *txn, const char *entity);
/* As the first broker that has it tells; or NULL. */
const struct served_topic *served_topic(const struct repair_input *in, const char *name);
/* The snapshot's topic of that name, unless the cluster or the brokers show that theirs is another; or NULL. */
const struct topic *saved_topic(const struct repair_input *in, const char *name);
/* What the snapshot has for it, less what a move had set for a while. */
struct config saved_config(const struct repairer *r, const char *entity);
