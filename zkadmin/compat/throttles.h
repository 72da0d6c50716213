/* Throttles as Kafka's tool sets and removes them, but never touching a key that a zkadmin run has set. */
#pragma once
#include "compat/tool.h"

/* The rates of all brokers that hold or will get a partition of the plan's topics; with `lists`, the topics' too,
 * and it returns once the brokers have had time to read them. Before Kafka 0.10.1 it only warns. */
bool throttles_set(struct context *ctx, const struct plan *plan, int64_t rate, bool lists);
/* The rate between the disks of those brokers. */
bool throttles_set_for_dirs(struct context *ctx, const struct plan *plan, int64_t rate);
/* From all live brokers and the plan's topics, whoever set them. */
bool throttles_remove(struct context *ctx, const struct plan *plan, bool *removed);
