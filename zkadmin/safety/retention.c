#include "safety/retention.h"

#include "model/static_settings.h"

#include <string.h>

static struct verdict unreadable(void)
{
    return verdict_unknown(HARM_FORBIDDEN, FACT_ZNODE, "the present retention is unreadable");
}

/* Brokers ignore log.retention.minutes and log.retention.hours in ZooKeeper: only the key in ms is dynamic. */
static struct verdict judge_on_broker(struct arena *arena, const struct cluster *cluster, broker_id broker,
                                      const char *cleanup, const char *retention, int64_t retention_ms)
{
    if ((!cleanup || !retention) && (cluster_unreadable_config(cluster, broker_entity(arena, broker)) ||
                                     cluster_unreadable_config(cluster, ENTITY_BROKER_DEFAULTS)))
        return unreadable();
    if (!cleanup)
        cleanup = cluster_broker_setting(cluster, broker, KEY_BROKER_CLEANUP_POLICY);
    if (cleanup && strstr(cleanup, "compact"))
        return verdict_harmful(HARM_FORBIDDEN, "compacted topics are never changed");
    if (!retention)
        retention = cluster_broker_setting(cluster, broker, KEY_BROKER_RETENTION);
    if (!retention)
        return verdict_unknown(HARM_FORBIDDEN, FACT_SETTING,
                               "the retention in server.properties is not known, and may be shorter already");
    int64_t kept_ms;
    if (!config_value_number(retention, &kept_ms))
        return unreadable();
    if (kept_ms >= 0 && kept_ms <= retention_ms)
        return verdict_harmful(HARM_FORBIDDEN, "the retention is already that short, on at least one broker");
    if (!cleanup)
        return verdict_unknown(
            HARM_FORBIDDEN, FACT_SETTING,
            "the cleanup policy in server.properties is not known, and compacted topics are never changed");
    return verdict_safe();
}

struct verdict judge_retention(struct arena *arena, const struct cluster *cluster, const struct topic *topic,
                               const char *own, int64_t retention_ms)
{
    const struct config *config = cluster_topic_config(cluster, topic->name);
    if (config_is_tiered(config))
        return verdict_harmful(HARM_FORBIDDEN, "it is refused for topics with tiered storage");
    if (topic_is_internal(topic->name))
        return verdict_harmful(HARM_FORBIDDEN, "internal topics are never changed");
    if (cluster_unreadable_config(cluster, topic_entity(arena, topic->name)))
        return unreadable();
    VEC(broker_id) holders = {0};
    VEC_EACH (partition, &topic->partitions)
        VEC_EACH (id, &partition->replicas)
            VEC_PUSH(arena, &holders, *id);
    struct broker_list brokers = brokers_sorted_unique(arena, (struct broker_list){holders.items, holders.count});
    bool any_running = false;
    VEC_EACH (id, &brokers)
        any_running |= cluster_broker(cluster, *id) != NULL;
    struct verdict worst = verdict_safe();
    VEC_EACH (id, &brokers) {
        struct verdict verdict =
            judge_on_broker(arena, cluster, *id, config_get(config, "cleanup.policy"), own, retention_ms);
        /* A broker that is down deletes nothing, and the topic is judged again once it is back. */
        if (verdict.kind != VERDICT_UNKNOWN || !any_running || cluster_broker(cluster, *id))
            worst = verdict_worse(worst, verdict);
    }
    return worst;
}
