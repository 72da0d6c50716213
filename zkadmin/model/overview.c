#include "model/overview.h"

#include "model/paths.h"
#include "model/transit.h"

static void count_state(struct overview *overview, const struct topic *topic, const struct partition *partition)
{
    const struct cluster *cluster = overview->cluster;
    const struct broker_change *leader = plan_cost_broker(&overview->usage, partition_leader(cluster, partition));
    if (!leader) {
        overview->offline += !topic->deleting && !partition_is_starting(cluster, topic, partition) &&
                             !cluster_unreadable(cluster, STATE_PATH, topic->name, partition->id);
        return;
    }
    overview->leading[leader - overview->usage.brokers.items]++;
    overview->out_of_sync += !partition_all_in_sync(cluster, partition, partition->replicas) &&
                             !partition_is_moving(cluster, topic->name, partition) && !topic->deleting &&
                             (topic->config_unread || !topic_has_placement_constraints(cluster, topic->name));
}

struct overview overview_of(struct arena *arena, const struct cluster *cluster, const struct run *run,
                            const struct sizes *sizes)
{
    struct plan_cost_input input = {.cluster = cluster, .plan = &(struct plan){0}, .run = run, .sizes = sizes};
    struct overview overview = {.cluster = cluster,
                                .run = run,
                                .usage = plan_cost_of(arena, &input),
                                .in_flight = cluster_moves_in_flight(arena, cluster)};
    overview.leading = ARENA_NEW(arena, int64_t, overview.usage.brokers.count);
    VEC_EACH (broker, &overview.usage.brokers)
        overview.replicas += broker->before.replicas;
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        count_state(&overview, topic, partition);
    return overview;
}
