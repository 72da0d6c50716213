/* What a command learns from the brokers, as far as --ask-brokers lets it. */
#pragma once
#include "cli/context.h"

/* Of `--ask-brokers auto`. With the time to close the connections, this stays under 2 seconds. */
enum { AUTO_TIMEOUT_MS = 1500 };

bool context_may_ask_brokers(const struct context *ctx);
/* Refuses --capacity where no sizes can come: with no file, and with brokers that are not asked. */
bool context_capacity_can_apply(struct context *ctx);

/* Fills `ctx->asker` unless the brokers are not to be asked. It connects to nothing, and may be called again. */
bool context_open_brokers(struct context *ctx, const struct cluster *cluster);
/* Sets `cluster->view`, to NULL if the brokers are not to be asked. If some answer is missing, that is an error with
 * `--ask-brokers yes`, and else it is said once. */
bool context_ask_brokers(struct context *ctx, struct cluster *cluster, struct question question);

enum sizes_wanted { SIZES_ONLY, SIZES_AND_RATES };
/* From --sizes, else from the brokers, which sets `cluster->view`; `*sizes` is NULL if neither tells. --traffic is
 * added to either. To measure rates takes the time of --over. */
bool context_sizes(struct context *ctx, struct cluster *cluster, enum sizes_wanted wanted, const struct sizes **sizes);
