/* Kafka's znodes as transactions, and committing them. */
#pragma once
#include "model/cluster.h"
#include "zk/zk.h"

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

/* As zk_commit, but new znodes that have no ACL take their parent's, so that the brokers can use them. */
enum commit store_commit(struct arena *arena, struct zk *zk, struct txn *txn, struct error *err);
/* Those of `paths` that exist and that we may not write. Writes nothing. */
bool store_find_unwritable(struct arena *arena, struct zk *zk, const struct names *paths, struct names *unwritable,
                           struct error *err);
