/* The notices in /config/changes. Kafka keeps each for 15 minutes, and after every change each broker reads them all,
 * one by one. While it does, it sees no new one. So many notices load ZooKeeper and make a throttle late, and a run
 * deletes those of its own that no broker needs. Pure. */
#pragma once
#include "steps/situation.h"

enum { FEW_NOTICES = 100 }; /* brokers read these within THROTTLE_GRACE_MS */

struct own_notice {
    const char *name, *entity;
    int64_t written_ms; /* on the steady clock */
    bool may_expire;    /* it is only about a topic's throttled replicas */
};

/* Those that this process wrote and has not deleted, oldest first. */
struct own_notices {
    VEC_FIELDS(struct own_notice);
    size_t most_brokers;
    int64_t broker_missed_ms; /* when last there were fewer */
    bool may_not_delete;      /* an ACL forbids it */
};

void own_notices_count_brokers(struct own_notices *notices, size_t brokers, int64_t now_ms);
void own_notices_add(struct arena *arena, struct own_notices *notices, const char *name,
                     const struct config_write *write, int64_t now_ms);
void own_notices_forget(struct own_notices *notices, const struct names *names, int64_t now_ms); /* sorted */
/* The sorted names of those that can go with `writes`. */
struct names notices_to_delete(struct arena *arena, const struct situation *s, const struct config_writes *writes);

/* How long a broker may take to come to a new notice; 0 while there are few. An estimate: brokers acknowledge none.
 * `trip_ms` is their round trip to ZooKeeper, or negative if it is not known. */
int64_t notice_delay_ms(size_t notices, int64_t trip_ms);
/* For the log, while a throttled batch waits for that. */
const char *notices_wait_text(struct arena *arena, int64_t delay_ms);
