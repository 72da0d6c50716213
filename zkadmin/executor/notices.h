/* The notices in /config/changes. Kafka keeps each for 15 minutes, and after every change each broker reads them all,
 * one by one. While it does, it sees no new one. So many notices load ZooKeeper, and make a throttle late. */
#pragma once
#include "steps/overrides.h"
#include "zk/zk.h"

struct own_notice {
    const char *name; /* NULL once it is gone */
    const char *entity;
    int64_t written_ms;
    bool may_expire; /* it is only about a topic's throttled replicas */
};

/* The notices that this process wrote and has not deleted, oldest first. */
struct notices {
    struct arena *arena;
    VEC(struct own_notice) own;
    size_t most_brokers;
    int64_t broker_missed_ms; /* when last there were fewer */
    bool may_not_delete;
};

/* store_commit for a transaction that holds `writes`. It also deletes those of our notices that no broker needs. */
enum commit notices_commit(struct notices *notices, struct arena *arena, struct zk *zk, struct txn *txn,
                           const struct config_writes *writes, const struct cluster *cluster, struct error *err);
/* How long a broker may take to come to a new notice; 0 while there are few. An estimate: brokers acknowledge none. */
bool notices_delay(struct arena *arena, struct zk *zk, int64_t *delay_ms, struct error *err);
