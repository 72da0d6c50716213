#include "executor/transaction.h"

#include "model/paths.h"
#include "steps/epochs.h"
#include "store/commit.h"
#include "store/epoch_write.h"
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

/* Kafka's --verify of any plan strips the rates of all brokers. */
static void check_rates(struct arena *arena, struct txn *txn, const struct run *run, const struct cluster *cluster)
{
    VEC_EACH (override, &run->overrides) {
        const struct config *config = entity_topic(override->entity) ? NULL : cluster_config(cluster, override->entity);
        if (config && config->exists)
            txn_check(arena, txn, arena_printf(arena, CONFIG_PATH, config->entity), config->version);
    }
}

struct txn step_transaction(struct arena *arena, const struct step *step, const struct run *run,
                            const struct cluster *cluster)
{
    struct txn txn = {0};
    txn_put_head(arena, &txn, run, &step->head);
    txn_add_config_writes(arena, &txn, run, &step->configs);
    VEC_EACH (name, &step->needless_notices)
        txn_delete(arena, &txn, arena_printf(arena, PATH_CONFIG_CHANGES "/%s", *name), 0);
    bool states_fit = step->head.batch.count > 0 || step->request.count <= MOST_HELD_STATES;
    if (step->kind == STEP_DEPOSE || (step->kind == STEP_REASSIGN && states_fit)) {
        struct plan held = {0};
        VEC_EACH (move, &step->request)
            if (!plan_find(&step->raised, move->topic, move->partition))
                VEC_PUSH(arena, &held, *move);
        txn_check_states(arena, &txn, cluster, &held);
    }
    if (step->relied_on.count <= MOST_HELD_STATES / 2) /* the configs need room too */
        txn_check_states(arena, &txn, cluster, &step->relied_on);
    if (step->kind == STEP_REASSIGN && step->head.batch.kind == BATCH_DATA)
        check_rates(arena, &txn, run, cluster);
    txn_raise_leader_epochs(arena, &txn, cluster, &step->raised);
    if (step->kind == STEP_REASSIGN)
        txn_request_reassignment(arena, &txn, cluster, &step->request);
    txn_announce_states(arena, &txn, &step->announced); /* after the request: the controller takes them in order */
    if (step->kind == STEP_ELECT)
        txn_request_election(arena, &txn, cluster, &step->request);
    if (step->kind == STEP_DEPOSE && cluster->election.garbled) /* it would keep the next controller from starting */
        txn_delete(arena, &txn, PATH_ELECTION, cluster->election.version);
    if (step->kind == STEP_DEPOSE)
        txn_depose_controller(arena, &txn, cluster);
    if (step->kind == STEP_END)
        txn_release_lock(arena, &txn);
    return txn;
}

enum commit step_commit(struct arena *arena, const struct job *job, const struct step *step, const struct situation *s,
                        bool *told, struct error *err)
{
    struct txn txn = step_transaction(arena, step, s->run, s->cluster);
    enum commit result = store_commit(arena, job->zk, &txn, err);
    if (result != COMMIT_FAILED || !err->denied || step->announced.count + step->raised.count == 0)
        return result;
    const char *cause = arena_strdup(arena, err->message);
    struct step bare = *step;
    bare.announced = bare.raised = (struct plan){0};
    txn = step_transaction(arena, &bare, s->run, s->cluster);
    result = store_commit(arena, job->zk, &txn, err);
    if (result != COMMIT_APPLIED && result != COMMIT_UNKNOWN)
        return result;
    if (step->raised.count > 0)
        job_say(job, arena_printf(arena, "%s; %s", cause, half_made_copies_text(arena, s->cluster, &step->raised)));
    if (step->announced.count > 0 && !*told)
        job_say(job, arena_printf(arena,
                                  "%s; on Kafka 2.1 to 2.3, consumers of the moved partitions may stall until "
                                  "their next leader election (KAFKA-9212)",
                                  cause));
    *told |= step->announced.count > 0;
    return result;
}
