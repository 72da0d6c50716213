/* The keys of a config file that say how to log in to ZooKeeper, and the files that they name. */
#pragma once
#include "cli/context.h"

struct credential;

const struct credential *credential_named(const char *key); /* or NULL */
void add_credential_keys(struct arena *arena, struct names *keys);
bool credential_is_path(const struct credential *credential);
bool credential_take(struct context *ctx, const struct credential *credential, const char *value);
bool credentials_check(struct context *ctx); /* that those of the file fit together */

/* Just before connecting: reads the files, and completes `ctx->options.connection`. */
bool credentials_load(struct context *ctx);
