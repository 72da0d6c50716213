#include "model/topic_settings.h"

#include "base/clock.h"
#include "model/static_settings.h"

#include <string.h>

/* People write a huge number where they mean -1. */
#define AS_GOOD_AS_FOREVER_MS (INT64_C(100) * 365 * DAY_MS)
#define AS_GOOD_AS_ENDLESS_BYTES INT64_C(1000000000000000)

static const struct {
    const char *of_topic, *of_broker;
} key_names[TOPIC_KEYS] = {
    [TOPIC_CLEANUP] = {KEY_CLEANUP_POLICY, KEY_BROKER_CLEANUP_POLICY},
    [TOPIC_RETENTION_MS] = {KEY_RETENTION, KEY_BROKER_RETENTION},
    [TOPIC_RETENTION_BYTES] = {KEY_RETENTION_BYTES, KEY_BROKER_RETENTION_BYTES},
    [TOPIC_MIN_ISR] = {KEY_MIN_ISR, KEY_MIN_ISR},
    [TOPIC_UNCLEAN] = {KEY_UNCLEAN_ELECTION, KEY_UNCLEAN_ELECTION},
};

const char *topic_key_name(enum topic_key key)
{
    return key_names[key].of_topic;
}

struct broker_defaults {
    const char *values[TOPIC_KEYS];
    bool alive;
};

/* A broker that is down applies no default, and is asked when it is back. */
static struct topic_setting default_among(const struct broker_defaults *const *holders, size_t count,
                                          enum topic_key key)
{
    struct topic_setting setting = {SETTING_UNKNOWN, NULL};
    for (size_t i = 0; i < count; i++) {
        const char *value = holders[i]->values[key];
        if (!value && holders[i]->alive)
            return (struct topic_setting){SETTING_UNKNOWN, NULL};
        if (value && setting.origin == SETTING_UNKNOWN)
            setting = (struct topic_setting){SETTING_DEFAULT, value};
        else if (value && !text_equal(value, setting.value))
            setting = (struct topic_setting){SETTING_MIXED, NULL};
    }
    return setting;
}

struct topic_settings *topic_settings_of(struct arena *arena, const struct cluster *cluster)
{
    struct broker_defaults *defaults = ARENA_NEW(arena, struct broker_defaults, cluster->brokers.count);
    for (size_t i = 0; i < cluster->brokers.count; i++) {
        broker_id id = cluster->brokers.items[i].id;
        defaults[i].alive = broker_is_alive(cluster, id);
        for (enum topic_key key = 0; key < TOPIC_KEYS; key++)
            defaults[i].values[key] = cluster_broker_setting(cluster, id, key_names[key].of_broker);
    }
    struct topic_settings *all = ARENA_NEW(arena, struct topic_settings, cluster->topics.count);
    VEC(const struct broker_defaults *) holders = {0};
    VEC_EACH (topic, &cluster->topics) {
        if (cluster->unreadable.count > 0 && cluster_unreadable_config(cluster, topic_entity(arena, topic->name)))
            continue;
        holders.count = 0;
        VEC_EACH (partition, &topic->partitions)
            VEC_EACH (id, &partition->replicas) {
                const struct broker *broker = cluster_broker(cluster, *id);
                if (broker)
                    VEC_PUSH(arena, &holders, &defaults[broker - cluster->brokers.items]);
            }
        const struct config *config = cluster_topic_config(cluster, topic->name);
        for (enum topic_key key = 0; key < TOPIC_KEYS; key++) {
            const char *own = config_get(config, key_names[key].of_topic);
            all[topic - cluster->topics.items].of[key] =
                own ? (struct topic_setting){SETTING_OWN, own} : default_among(holders.items, holders.count, key);
        }
    }
    return all;
}

const char *brokers_default_of(const struct cluster *cluster, const char *topic_key)
{
    const char *shared = NULL;
    for (enum topic_key key = 0; key < TOPIC_KEYS; key++)
        for (size_t i = 0; text_equal(key_names[key].of_topic, topic_key) && i < cluster->brokers.count; i++) {
            const char *value = cluster_broker_setting(cluster, cluster->brokers.items[i].id, key_names[key].of_broker);
            if (!value || (shared && !text_equal(value, shared)))
                return NULL;
            shared = value;
        }
    return shared;
}

static bool read_limit(const char *value, int64_t endless, int64_t *limit)
{
    int64_t number;
    if (!config_value_number(value, &number))
        return false;
    *limit = number < 0 || number >= endless ? NO_LIMIT : number;
    return true;
}

struct retention retention_of(const struct topic_settings *settings)
{
    const char *policy = settings->of[TOPIC_CLEANUP].value;
    struct retention retention = {.compacts = policy && strstr(policy, "compact"),
                                  .deletes = policy && strstr(policy, "delete"),
                                  .ms = NO_LIMIT,
                                  .bytes = NO_LIMIT};
    if (policy && !retention.deletes) {
        retention.known = true;
        return retention;
    }
    bool knows_ms = read_limit(settings->of[TOPIC_RETENTION_MS].value, AS_GOOD_AS_FOREVER_MS, &retention.ms);
    bool knows_bytes =
        read_limit(settings->of[TOPIC_RETENTION_BYTES].value, AS_GOOD_AS_ENDLESS_BYTES, &retention.bytes);
    retention.known = policy && knows_ms && knows_bytes;
    return retention;
}

bool setting_is_on(const char *value)
{
    return value && strcasestr(value, "true");
}
