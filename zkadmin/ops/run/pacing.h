/* From the order and the cluster to the pace of a run, with its warnings. */
#pragma once
#include "ops/task/task.h"

/* Puts what was typed on top of `pacing`, shows the result and warns of what is dangerous in it. */
bool settle_pacing(struct task *task, const struct plan *plan, struct pacing *pacing);
void warn_of_low_throttle(const struct task *task, int64_t rate);
