/* A step as the one transaction that carries it out. */
#pragma once
#include "executor/step.h"
#include "model/txn.h"

/* `run` and `cluster` are those that the step was decided on. */
struct txn step_transaction(struct arena *arena, const struct step *step, const struct run *run,
                            const struct cluster *cluster);
void txn_add_config_writes(struct arena *arena, struct txn *txn, const struct run *run,
                           const struct config_writes *writes);
