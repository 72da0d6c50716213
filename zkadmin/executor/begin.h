/* Beginning a run, and taking one up. `run` is the latest as it was last read. Each of these is conditional on that,
 * finds out what became of a write whose answer was lost, and on success leaves `run` as it now is. */
#pragma once
#include "executor/job.h"

/* Sets the head, with this process as its holder, and takes the lock from whoever has it. */
enum commit run_seize(struct arena *arena, const struct job *job, struct run *run, struct run_head head,
                      struct error *err);

/* The head of a new run; the caller may add `undoes` and `deposing`. */
struct run_head run_new_head(struct arena *arena, const struct job *job, enum run_kind kind,
                             const struct pacing *pacing, const struct guards *guards);
/* Records the way back and takes the lock, in one transaction unless the body is too large for that. A run that was
 * open is closed as cancelled, and its overrides pass to the new one. */
enum commit run_begin(struct arena *arena, const struct job *job, struct run *run, struct run_head head,
                      const struct run_body *body, struct error *err);
