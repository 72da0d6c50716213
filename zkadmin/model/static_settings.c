#include "model/static_settings.h"

#include "base/clock.h"

#include <inttypes.h>

#define KEY_RETENTION_MINUTES "log.retention.minutes"
#define KEY_RETENTION_HOURS "log.retention.hours"

const char *const static_setting_keys[] = {KEY_MIN_ISR,
                                           KEY_BROKER_RETENTION,
                                           KEY_RETENTION_MINUTES,
                                           KEY_RETENTION_HOURS,
                                           KEY_BROKER_CLEANUP_POLICY,
                                           KEY_BROKER_RETENTION_BYTES,
                                           "unclean.leader.election.enable",
                                           "message.max.bytes",
                                           "log.local.retention.ms",
                                           "log.local.retention.bytes",
                                           "log.cleaner.delete.retention.ms",
                                           "log.cleaner.min.compaction.lag.ms",
                                           "log.cleaner.max.compaction.lag.ms",
                                           "log.flush.interval.messages",
                                           "log.flush.interval.ms",
                                           "log.message.timestamp.type",
                                           "log.message.timestamp.difference.max.ms",
                                           "log.message.timestamp.before.max.ms",
                                           "log.message.timestamp.after.max.ms",
                                           "log.message.downconversion.enable",
                                           "log.message.format.version",
                                           "compression.type",
                                           "max.connections",
                                           "max.connections.per.ip",
                                           "max.connection.creation.rate",
                                           KEY_SESSION_TIMEOUT,
                                           NULL};

static const char *retention_in(struct arena *arena, const struct config *told, const char *key, int64_t unit_ms)
{
    int64_t count;
    if (!config_get_number(told, key, &count) || count > INT64_MAX / unit_ms)
        return NULL;
    return arena_printf(arena, "%" PRId64, count < 0 ? -1 : count * unit_ms);
}

const char *effective_setting(struct arena *arena, const struct config *told, const char *key)
{
    if (!text_equal(key, KEY_BROKER_RETENTION))
        return config_get(told, key);
    const char *value = retention_in(arena, told, KEY_BROKER_RETENTION, 1);
    value = value ? value : retention_in(arena, told, KEY_RETENTION_MINUTES, MINUTE_MS);
    return value ? value : retention_in(arena, told, KEY_RETENTION_HOURS, HOUR_MS);
}

struct config static_settings_of(struct arena *arena, const struct cluster *cluster, const struct broker_view *broker)
{
    struct config settings = {0};
    for (const char *const *key = static_setting_keys; *key; key++) {
        const char *value = effective_setting(arena, &broker->config, *key);
        if (value && !cluster_dynamic_setting(cluster, broker->id, *key))
            config_set(arena, &settings, *key, arena_strdup(arena, value));
    }
    return settings;
}

bool all_brokers_told(const struct cluster *cluster, const char *key)
{
    if (!cluster->facts || !key)
        return false;
    VEC_EACH (broker, &cluster->brokers)
        if (!cluster_broker_setting(cluster, broker->id, key))
            return false;
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (cluster_first_dead(cluster, partition->replicas) != NO_BROKER)
            return false;
    return true;
}
