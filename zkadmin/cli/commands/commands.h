/* The commands, each in cli/cmd_<name>.c. Each returns the exit code; main prints `ctx->err` if it is filled, and
 * with --json also a JSON error document, if nothing has gone to stdout. */
#pragma once
#include "cli/context.h"

int cmd_describe(struct context *ctx);
int cmd_sizes(struct context *ctx);
int cmd_plan(struct context *ctx);
int cmd_diff(struct context *ctx);
int cmd_execute(struct context *ctx);
int cmd_rebalance(struct context *ctx);
int cmd_watch(struct context *ctx);
int cmd_verify(struct context *ctx);
int cmd_elect(struct context *ctx);
int cmd_safe_to_stop(struct context *ctx);
int cmd_roll(struct context *ctx);
int cmd_throttle(struct context *ctx);
int cmd_snapshot(struct context *ctx);
int cmd_changes(struct context *ctx);
int cmd_cancel(struct context *ctx);
int cmd_resume(struct context *ctx);
int cmd_runs(struct context *ctx);
int cmd_rollback(struct context *ctx);
int cmd_inventory(struct context *ctx);
int cmd_restore(struct context *ctx);
int cmd_check(struct context *ctx);

/* Main calls this in place of printing `ctx->err`, whatever filled it, and exits with the result. After bad usage,
 * `json`, `prometheus` and `output` of the options are still as the user gave them; the rest may not be. */
int cmd_check_failed(struct context *ctx);
