/* Where an option's value comes from, strongest first: the command line, --config, ZKADMIN_ZOOKEEPER, ZKADMIN_CONFIG,
 * our default. Credentials come only from a config file, which keeps them out of the process list. */
#pragma once
#include "cli/context.h"

/* Fills `ctx->options`. `typed` has the command line's text for each option: "" for a flag, NULL if it was not given.
 * Only the options in `accepted` take a default from a config file. */
bool settings_apply(struct context *ctx, const char *const typed[OPTION_COUNT], option_set accepted);
