/* How the programs end when memory runs out: with a message, and in `check` with UNKNOWN. */
#pragma once
#include "cli/context.h"

/* From now on `report` is called then, with a copy of the context that holds the error, and gives the exit code. With
 * NULL the error is only printed. */
void report_out_of_memory_by(const struct context *ctx, int (*report)(struct context *ctx));
