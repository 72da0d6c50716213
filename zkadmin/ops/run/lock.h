/* Getting hold of a run that another process has, or had. */
#pragma once
#include "executor/job.h"

/* Waits for a lock whose holder may be dead, and takes it out of `run` once it is gone. ERR_BUSY if the holder lives.
 */
bool run_await_lock(struct arena *arena, const struct job *job, struct run *run, struct error *err);

/* Unless `only_run` is NULL: ERR_BUSY if the latest run has another id, or another process holds the lock. */
bool require_only_run(struct arena *arena, const struct job *job, const struct run *latest, const char *only_run,
                      struct error *err);

/* Reads afresh, may change `head`, and gives the new run's body and the latest run; or NULL with the error set. */
typedef const struct run_body *takeover_planner(void *context, struct run_head *head, struct run **latest);
/* First the lock, which fences off the run's holder; only then does the cluster hold still enough to be judged. */
bool run_take_over(struct arena *arena, const struct job *job, const char *only_run, struct run_head *head,
                   takeover_planner *plan, void *context, struct error *err);
