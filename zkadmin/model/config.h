/* The dynamic config of one topic or broker. */
#pragma once
#include "base/text.h"

#include "model/brokers.h"

#define KEY_LEADER_RATE "leader.replication.throttled.rate"
#define KEY_FOLLOWER_RATE "follower.replication.throttled.rate"
#define KEY_LOG_DIR_RATE "replica.alter.log.dirs.io.max.bytes.per.second"
#define KEY_LEADER_REPLICAS "leader.replication.throttled.replicas"
#define KEY_FOLLOWER_REPLICAS "follower.replication.throttled.replicas"
#define KEY_RETENTION "retention.ms"
#define KEY_RETENTION_BYTES "retention.bytes"
#define KEY_REMOTE_STORAGE "remote.storage.enable"
#define KEY_CONFLUENT_TIER "confluent.tier.enable"
#define KEY_UNCLEAN_ELECTION "unclean.leader.election.enable"
#define KEY_MIN_ISR "min.insync.replicas"
#define ENTITY_BROKER_DEFAULTS "brokers/<default>"

struct config_entry {
    const char *key, *value;
};

struct config {
    const char *entity;  /* its path below /config: "topics/foo", "brokers/1" */
    bool exists;         /* whether there is a znode */
    bool without_notice; /* a write must not be announced: Kafka before 0.10.1 cannot read our notices */
    int32_t version;
    int64_t created_zxid;
    const char *stored; /* the znode's JSON or NULL, so that fields we do not know survive a rewrite */
    VEC(struct config_entry) entries;
};

const char *topic_entity(struct arena *arena, const char *topic);
const char *broker_entity(struct arena *arena, int32_t broker);
const char *entity_topic(const char *entity); /* NULL if it is not a topic's */
const char *entity_name(const char *entity);  /* "foo", "1" */

const char *config_get(const struct config *config, const char *key); /* NULL if unset, or if `config` is NULL */
bool config_get_number(const struct config *config, const char *key, int64_t *number);
bool config_value_number(const char *value, int64_t *number); /* false if `value` is NULL or no number */
/* A NULL value removes the key. The entries are copied first, so other copies of the struct do not change. */
void config_set(struct arena *arena, struct config *config, const char *key, const char *value);

bool config_is_tiered(const struct config *config); /* of a topic; may be NULL */
bool is_throttle_rate_key(const char *key);         /* between brokers */
bool is_throttle_list_key(const char *key);
bool is_throttle_key(const char *key); /* either, or the rate between disks */
