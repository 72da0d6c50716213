/* `execute --expect`: the plan runs only from the starting point that was reviewed. */
#pragma once
#include "cli/context.h"

struct expectation;

const struct expectation *expectation_read(struct context *ctx, const struct plan *plan);
/* These are true if `expected` is NULL. The second is for a run of the same plan that has begun already. */
bool expectation_holds(struct context *ctx, const struct expectation *expected, const struct cluster *cluster,
                       const struct plan *plan);
bool expectation_held(struct context *ctx, const struct expectation *expected, const struct run *run);
