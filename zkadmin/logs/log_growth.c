#include "logs/log_growth.h"

#include "base/clock.h"
#include "model/bounds.h"
#include "model/disks.h"

#include <math.h>

#define RETENTION_CHECK_MS (5 * MINUTE_MS) /* Kafka's default for log.retention.check.interval.ms */

int64_t higher_produce_rate(const struct produce_rates *rates, const struct sizes *sizes, const char *topic,
                            int32_t partition)
{
    const struct produce_rate *measured = produce_rate_of(rates, topic, partition);
    const struct partition_size *size = sizes_entry(sizes, topic, partition);
    return most(measured ? measured->bytes_per_second : 0, size ? size->bytes_in : 0);
}

struct log_growth log_growth_of(const struct produce_rates *rates, const struct sizes *sizes, const char *topic,
                                int32_t partition)
{
    const struct produce_rate *measured = produce_rate_of(rates, topic, partition);
    const struct partition_size *size = sizes_entry(sizes, topic, partition);
    double rate = (double)higher_produce_rate(rates, sizes, topic, partition);
    /* A short look at a quiet log does not show that it is compacted. */
    bool trusts_look = measured && (measured->bytes_per_second > 0 || !size || !sizes->from_brokers);
    enum log_trend trend = trusts_look ? measured->trend : size ? size->trend : LOG_LEVEL;
    return (struct log_growth){trend == LOG_GROWS ? rate : 0, trend == LOG_TRIMMED ? rate : 0};
}

int64_t growth_bytes(struct log_growth growth, int64_t ms)
{
    double bytes = growth.lasting * (double)ms + growth.until_trimmed * fmin((double)ms, RETENTION_CHECK_MS);
    return (int64_t)fmin(bytes / SECOND_MS, (double)ROOM_UNKNOWN);
}

struct plan partitions_growing_on_targets(struct arena *arena, const struct cluster *cluster, const struct plan *plan,
                                          const struct cluster_view *view)
{
    struct plan partitions = {0};
    bool *is_target = ARENA_NEW(arena, bool, view->brokers.count);
    VEC_EACH (move, plan) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        const struct partition_view *told = view_partition(view, move->topic, move->partition);
        if (!partition || !told || told->bytes <= 0 || brokers_contain_all(partition->replicas, move->target))
            continue;
        plan_add(arena, &partitions, move->topic, move->partition);
        VEC_EACH (id, &move->target)
            if (!brokers_contain(partition->replicas, *id) && view_broker(view, *id))
                is_target[view_broker(view, *id) - view->brokers.items] = true;
    }
    for (size_t i = 0; i < view->brokers.count; i++)
        if (is_target[i])
            VEC_EACH (replica, &view->brokers.items[i].replicas)
                plan_add(arena, &partitions, replica->topic, replica->partition);
    VEC_SORT(&partitions, move_compare);
    VEC_UNIQUE(&partitions, move_compare);
    return partitions;
}
