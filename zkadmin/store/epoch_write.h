/* The writes that make Kafka take note of a leader epoch. steps/epochs.h says why. */
#pragma once
#include "model/cluster.h"
#include "model/txn.h"

/* Has the controller read the states of these partitions again, and tell all brokers. Nothing if there are none. */
void txn_announce_states(struct arena *arena, struct txn *txn, const struct plan *partitions);
/* By one, if their states are as they were read. The partitions are marked as moving. */
void txn_raise_leader_epochs(struct arena *arena, struct txn *txn, const struct cluster *cluster,
                             const struct plan *partitions);
