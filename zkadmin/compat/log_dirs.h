/* The directories in a plan's log_dirs, as Kafka's tool treats them. For a plan that names none, no broker is asked. */
#pragma once
#include "compat/tool.h"

/* Refuses what the brokers would refuse, and what would stop a move that is under way. Sets `cluster->view`. */
bool log_dirs_check(struct context *ctx, struct cluster *cluster, const struct plan *plan);
/* Before the request is submitted: tells brokers where to create the replicas that they lack. */
bool log_dirs_announce(struct context *ctx, const struct cluster *cluster, const struct plan *plan);
/* After it: asks for every directory, until each broker has its replica and has agreed. */
bool log_dirs_request(struct context *ctx, const struct cluster *cluster, const struct plan *plan, int64_t timeout_ms);
