/* A roll holds the lock that runs hold, so that neither starts beside the other, in any release. */
#pragma once
#include "executor/job.h"
#include "model/roll.h"

/* Refuses, with ERR_BUSY, beside an open run or a live holder of the lock. `run` is the latest. */
bool roll_may_begin(struct arena *arena, const struct job *job, struct run *run, struct error *err);
/* Writes `roll`, at its version, with this process as its holder. Takes the lock unless we have it. */
enum commit roll_commit(struct arena *arena, const struct job *job, const struct run *run, struct roll roll,
                        struct error *err);
