/* `resume`: continues a paused, interrupted or failed run, or ends what the last one left behind. */
#pragma once
#include "ops/run/driver.h"

enum error_kind resume_latest(struct task *task, struct run_outcome *outcome);
/* For `execute` of the same plan. `run` has its body. */
enum error_kind resume_run(struct driver *driver, struct run *run);
