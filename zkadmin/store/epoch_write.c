#include "store/epoch_write.h"

#include "format/znodes/epochs.h"
#include "format/znodes/znodes.h"
#include "model/notice_folders.h"
#include "model/paths.h"

#include <string.h>

void txn_announce_states(struct arena *arena, struct txn *txn, const struct plan *partitions)
{
    /* A notice lists partitions just as an election does. */
    if (partitions->count > 0)
        txn_create(arena, txn, OP_CREATE_SEQUENTIAL, PATH_ISR_NOTICES "/isr_change_",
                   encode_election(arena, partitions));
}

void txn_raise_leader_epochs(struct arena *arena, struct txn *txn, const struct cluster *cluster,
                             const struct plan *partitions)
{
    VEC_EACH (move, partitions) {
        struct partition_state state = *cluster_partition(cluster, move->topic, move->partition)->state;
        struct znode stored = {.data = state.stored, .length = strlen(state.stored)};
        state.leader_epoch += state.leader_epoch < INT32_MAX;
        txn_set(arena, txn, arena_printf(arena, STATE_PATH, move->topic, move->partition), state.version,
                encode_state(arena, &stored, &state));
    }
}
