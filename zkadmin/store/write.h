/* Kafka's znodes as transactions. */
#pragma once
#include "model/cluster.h"
#include "model/txn.h"
#include "store/commit.h"

/* Writes a config at the version that was read, or creates it, with the notice that makes brokers look. */
void txn_put_config(struct arena *arena, struct txn *txn, const struct config *config);
void txn_delete_config(struct arena *arena, struct txn *txn, const struct config *config);
/* Each creates its request, provided that the topics of `moves` are still as `cluster` saw them. */
void txn_request_reassignment(struct arena *arena, struct txn *txn, const struct cluster *cluster,
                              const struct plan *moves);
void txn_request_election(struct arena *arena, struct txn *txn, const struct cluster *cluster,
                          const struct plan *moves);
/* Holds the transaction to the leaders and ISRs that `cluster` saw for these partitions. */
void txn_check_states(struct arena *arena, struct txn *txn, const struct cluster *cluster, const struct plan *moves);
/* Deletes the reassignment request and deposes the controller, which would otherwise carry on from memory. */
void txn_depose_controller(struct arena *arena, struct txn *txn, const struct cluster *cluster);
/* Creates `path` if it is missing. */
bool txn_ensure_folder(struct arena *arena, struct zk *zk, struct txn *txn, const char *path, struct error *err);
/* From Kafka 0.10.1 to 1.0, /config/brokers is made by the first tool that needs it. Older ones get none. */
bool txn_ensure_broker_configs(struct arena *arena, struct zk *zk, struct txn *txn, struct error *err);
