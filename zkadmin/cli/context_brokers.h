/* What a command learns from the brokers, as far as --ask-brokers lets it. */
#pragma once
#include "cli/context.h"

/* Of `--ask-brokers auto`. With the time to close the connections, this stays under 2 seconds. */
enum { AUTO_TIMEOUT_MS = 1500 };

bool context_may_ask_brokers(const struct context *ctx);
/* Refuses --capacity where no sizes can come: with no file, and with brokers that are not asked. */
bool context_capacity_can_apply(struct context *ctx);

/* Fills `ctx->asker` unless the brokers are not to be asked. It connects to nothing, and may be called again.
 * `cluster`, and each that is loaded afterwards, gets the facts that they tell. */
bool context_open_brokers(struct context *ctx, struct cluster *cluster);
/* Sets `cluster->view`, to NULL if the brokers are not to be asked. If some answer is missing, that is an error with
 * `--ask-brokers yes`, and else it is said once. */
bool context_ask_brokers(struct context *ctx, struct cluster *cluster, struct question question);

/* The same, with the whole --timeout for the brokers that the command depends on. */
bool context_ask_needing(struct context *ctx, struct cluster *cluster, struct question question,
                         struct broker_list needed);
/* Before a verdict that rests on these brokers: probes them, and learns the settings that they have not told yet.
 * `cluster` needs the brokers' configs. */
bool context_rely_on(struct context *ctx, struct cluster *cluster, struct broker_list brokers);
/* A repair must know which disks have failed, unless the operator has ruled out asking: `view` is then NULL. */
bool context_require_failed_disks_known(struct context *ctx, const struct cluster_view *view);
/* The error or the one line of context_ask_brokers, for a view that may be NULL. */
bool context_heed_view(struct context *ctx, const struct cluster_view *view);

enum sizes_wanted { SIZES_ONLY, SIZES_AND_RATES };
/* Replaces `*sizes`, which may be NULL, by what `view` tells, and keeps their rates. */
bool context_sizes_of_view(struct context *ctx, const struct cluster_view *view, const struct sizes **sizes);
/* From --sizes, else from the brokers, which sets `cluster->view`; `*sizes` is NULL if neither tells. --traffic is
 * added to either. To measure rates takes the time of --over. */
bool context_sizes(struct context *ctx, struct cluster *cluster, enum sizes_wanted wanted, const struct sizes **sizes);
