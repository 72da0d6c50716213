/* The run that the operator names. */
#pragma once
#include "cli/context.h"

/* `name` is an id, or "last". */
const struct run_head *context_find_run(struct context *ctx, const struct run *latest, const char *name);
/* The run that `cancel` ended, or `cancel` itself if it ended none. */
const struct run_head *context_follow_cancel(struct context *ctx, const struct run *latest,
                                             const struct run_head *cancel);
