/* How a replication throttle is spelled in Kafka's configs, and when a config may not be written. Runs, `throttle`,
 * the drop-in and rollback all ask here. Pure. */
#pragma once
#include "model/run.h"

/* A throttle works only with both parts: a rate on the broker, and a list of "partition:broker" on the topic. */
struct throttled {
    const char *entity;
    struct text leader_pairs, follower_pairs; /* for a topic */
};

struct throttle_scope {
    VEC_FIELDS(struct throttled);
};

/* Each adds what is not there yet. */
struct throttled *throttle_scope_add(struct arena *arena, struct throttle_scope *scope, const char *entity);
void throttle_scope_add_brokers(struct arena *arena, struct throttle_scope *scope, struct broker_list brokers);
/* A partition whose `present` replicas may send, and whose other `future` replicas fetch. Adds no broker. */
void throttle_scope_add_copy(struct arena *arena, struct throttle_scope *scope, const char *topic, int32_t partition,
                             struct broker_list present, struct broker_list future);

/* What `key` must be to throttle this topic or broker; NULL if nothing. A list keeps the pairs of `kept`, which may be
 * NULL. */
const char *throttle_value(struct arena *arena, const struct throttled *throttled, const char *key, int64_t rate,
                           const char *kept);
bool throttle_list_has(struct arena *arena, const char *list, int32_t partition, broker_id broker); /* one of ours */
/* `rate`, or the operator's limit on this broker if that is lower. `own` is the broker's value of `key`, or NULL. */
int64_t throttle_within_limit(const struct cluster *cluster, const char *key, const char *own, int64_t rate);

enum old_lists { OLD_LISTS_KEPT, OLD_LISTS_REPLACED };

/* These add lasting edits, for keys that would change. `run` may be NULL; else its overrides count as gone. */
bool config_edits_want(struct arena *arena, struct config_edits *edits, const struct cluster *cluster,
                       const struct run *run, const char *entity, const char *key, const char *value);
void throttles_want_on(struct arena *arena, struct config_edits *edits, const struct cluster *cluster,
                       const struct throttle_scope *scope, int64_t rate, enum old_lists old_lists);
/* What Kafka's tool sets for a move between brokers is no rate between disks, and never the list "*". */
enum removal { REMOVE_ALL, REMOVE_OF_REASSIGNMENT };
/* True if it added any. */
bool throttles_want_off(struct arena *arena, struct config_edits *edits, const struct cluster *cluster,
                        const struct run *run, const char *entity, enum removal removal);

extern const char OLDEST_KAFKA_TEXT[]; /* why cluster_takes_config_changes is false, as a clause */
const char *unreadable_znode_text(struct arena *arena, const struct unreadable *znode);
/* Why this config must not be written, as a clause; NULL if it may be. The configs must have been loaded. */
const char *config_obstacle(struct arena *arena, const struct cluster *cluster, const char *entity);
/* Why a copy of this partition to `future` cannot get the throttle that `pacing` asks for, as a clause; or NULL. */
const char *throttle_obstacle(struct arena *arena, const struct cluster *cluster, const struct pacing *pacing,
                              const char *topic, const struct partition *partition, struct broker_list future);

/* "throttled replicas on topic foo; a throttle rate on brokers 1, 2"; NULL if the run has nothing set. */
const char *overrides_text(struct arena *arena, const struct run *run);
