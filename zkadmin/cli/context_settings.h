/* The brokers' own settings, in place of guesses at the minimum ISR and the retention. */
#pragma once
#include "cli/context.h"

/* Asks the brokers, as far as --ask-brokers lets it. Each cluster that is loaded from `ctx->source` afterwards has
 * their settings, so call it right after context_open. Gives the cluster with its brokers and no topics. */
struct cluster *context_learn_settings(struct context *ctx);
/* That cluster, with the brokers' dynamic configs, without asking them. */
struct cluster *context_load_brokers(struct context *ctx);
