/* The options for balance, which `plan`, `rebalance` and `check` must read alike. */
#pragma once
#include "cli/context.h"

/* Refuses those that would have no effect, and a balance by load for which nothing can tell the load. */
bool balancing_options_agree(struct context *ctx);
/* The view to trust for failed disks: a file may be old, so the brokers' own word comes first. Each may be NULL. */
const struct cluster_view *balancing_disks(const struct cluster_view *live, const struct sizes *sizes);
/* Completes a copy of the options' goal with the sizes, the traffic and the failed disks, as far as they are known. */
bool balancing_learn(struct context *ctx, struct cluster *cluster, struct goal *goal);
