/* `cancel`: stops a roll and the moves in flight, and returns those partitions to where they were. */
#pragma once
#include "ops/run/takeover.h"

/* `originals`, which may be NULL, tells where the moves of another tool set out from. */
enum error_kind cancel_moves(struct task *task, const struct earlier *originals, struct run_outcome *outcome);

/* The last step of each job that drives a run, given its exit code so far. A run that paused because its batch would
 * fill a disk is cancelled at once, under its own guards. */
enum error_kind cancel_if_disk_fills(struct driver *driver, enum error_kind code);
