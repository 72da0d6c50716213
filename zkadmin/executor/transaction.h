/* A step as the one transaction that carries it out. */
#pragma once
#include "executor/job.h"
#include "model/txn.h"
#include "steps/step.h"

/* `run` and `cluster` are those that the step was decided on. */
struct txn step_transaction(struct arena *arena, const struct step *step, const struct run *run,
                            const struct cluster *cluster);
/* Commits it. The cures of steps/epochs.h write to znodes that nothing else needs, so if ZooKeeper refuses those,
 * the step goes without them and says what that means; about announcements, only until `told` is set. */
enum commit step_commit(struct arena *arena, const struct job *job, const struct step *step, const struct situation *s,
                        bool *told, struct error *err);
void txn_add_config_writes(struct arena *arena, struct txn *txn, const struct run *run,
                           const struct config_writes *writes);
