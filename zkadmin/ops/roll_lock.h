/* A roll holds the lock that runs hold, so that neither starts beside the other, in any release. */
#pragma once
#include "executor/job.h"
#include "model/roll.h"

/* Refuses, with ERR_BUSY, beside a live holder of the lock, or an open run unless that is paused with nothing in
 * flight. `run` is the latest. */
bool roll_may_begin(struct arena *arena, const struct job *job, struct run *run, struct error *err);
/* Writes `roll`, at its version, with this process as its holder. Takes the lock unless we have it. `replaced`, which
 * may be NULL, is the unfinished roll that is given up for it. */
enum commit roll_commit(struct arena *arena, const struct job *job, const struct run *run, struct roll roll,
                        const struct roll *replaced, struct error *err);

/* A roll that has lost its session has no lock, and takes it again when ZooKeeper answers. */
bool roll_may_be_running(const struct roll *roll, const struct run *run, const struct holder *me);
/* Fences its process off, which then begins no other restart, and frees the lock. The record stays, so that the roll
 * can be taken up again. Gives it in `*roll`. */
bool roll_cancel(struct arena *arena, const struct job *job, struct roll *roll, struct error *err);
