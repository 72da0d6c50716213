#include "safety/retention.h"

#include "base/clock.h"
#include "model/static_settings.h"

#include <string.h>

#define KAFKA_DEFAULT_RETENTION_MS (7 * DAY_MS)

/* Brokers ignore log.retention.minutes and log.retention.hours in ZooKeeper: only the key in ms is dynamic. */
static enum retention_verdict verdict_on_broker(struct arena *arena, const struct cluster *cluster, broker_id broker,
                                                const char *cleanup, const char *retention, int64_t retention_ms)
{
    if ((!cleanup || !retention) && (cluster_unreadable_config(cluster, broker_entity(arena, broker)) ||
                                     cluster_unreadable_config(cluster, ENTITY_BROKER_DEFAULTS)))
        return RETENTION_UNREADABLE;
    if (!cleanup)
        cleanup = cluster_broker_setting(cluster, broker, KEY_BROKER_CLEANUP_POLICY);
    if (cleanup && strstr(cleanup, "compact"))
        return RETENTION_COMPACTED;
    if (!retention)
        retention = cluster_broker_setting(cluster, broker, KEY_BROKER_RETENTION);
    int64_t kept_ms = KAFKA_DEFAULT_RETENTION_MS;
    if (retention && !config_value_number(retention, &kept_ms))
        return RETENTION_UNREADABLE;
    return kept_ms < 0 || retention_ms < kept_ms ? RETENTION_SHORTENS : RETENTION_SHORT_ALREADY;
}

enum retention_verdict retention_verdict(struct arena *arena, const struct cluster *cluster, const struct topic *topic,
                                         const char *own, int64_t retention_ms)
{
    const struct config *config = cluster_topic_config(cluster, topic->name);
    if (config_is_tiered(config))
        return RETENTION_TIERED;
    if (topic_is_internal(topic->name))
        return RETENTION_INTERNAL;
    if (cluster_unreadable_config(cluster, topic_entity(arena, topic->name)))
        return RETENTION_UNREADABLE;
    VEC(broker_id) holders = {0};
    VEC_EACH (partition, &topic->partitions)
        VEC_EACH (id, &partition->replicas)
            VEC_PUSH(arena, &holders, *id);
    struct broker_list brokers = brokers_sorted_unique(arena, (struct broker_list){holders.items, holders.count});
    VEC_EACH (id, &brokers) {
        enum retention_verdict verdict =
            verdict_on_broker(arena, cluster, *id, config_get(config, "cleanup.policy"), own, retention_ms);
        if (verdict != RETENTION_SHORTENS)
            return verdict;
    }
    return RETENTION_SHORTENS;
}
