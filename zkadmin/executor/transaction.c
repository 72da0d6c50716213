#include "executor/transaction.h"

#include "store/run_write.h"
#include "store/write.h"

void txn_add_config_writes(struct arena *arena, struct txn *txn, const struct run *run,
                           const struct config_writes *writes)
{
    VEC_EACH (write, writes) {
        if (write->record_action == WRITE_PUT)
            txn_put_override(arena, txn, run, &write->record);
        if (write->record_action == WRITE_DELETE)
            txn_delete_override(arena, txn, &write->record);
        size_t first = txn->count;
        if (write->config_action == WRITE_PUT)
            txn_put_config(arena, txn, &write->config);
        if (write->config_action == WRITE_DELETE)
            txn_delete_config(arena, txn, &write->config);
        if (write->config_action != WRITE_NOTHING)
            txn->items[first].summary = write->changes.items;
    }
}

struct txn step_transaction(struct arena *arena, const struct step *step, const struct run *run,
                            const struct cluster *cluster)
{
    struct txn txn = {0};
    txn_put_head(arena, &txn, run, &step->head);
    txn_add_config_writes(arena, &txn, run, &step->configs);
    if (step->kind == STEP_HALT || (step->kind == STEP_REASSIGN && step->head.batch.count > 0))
        txn_check_states(arena, &txn, cluster, &step->request);
    if (step->kind == STEP_REASSIGN)
        txn_request_reassignment(arena, &txn, cluster, &step->request);
    if (step->kind == STEP_ELECT)
        txn_request_election(arena, &txn, cluster, &step->request);
    if (step->kind == STEP_HALT)
        txn_halt_controller(arena, &txn, cluster);
    if (step->kind == STEP_END)
        txn_release_lock(arena, &txn);
    return txn;
}
