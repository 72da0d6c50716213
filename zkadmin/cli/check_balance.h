/* What `rebalance` would do with the settings of `check`: skew is judged by that, so the two cannot disagree. */
#pragma once
#include "check/inputs.h"
#include "cli/context.h"

bool check_balance_options(struct context *ctx);
/* False only for a fault in the operator's files. Whatever else keeps it from judging is noted in `checkup`. */
bool check_balance(struct context *ctx, struct checkup *checkup);
/* The typed options that a suggested `rebalance` must repeat, each after a space; all but --balance. */
const char *check_balance_words(const struct context *ctx);
