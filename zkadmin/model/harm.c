#include "model/harm.h"

#include "model/paths.h"
#include "model/throttles.h"

int32_t min_isr_for_cut(const struct cluster *cluster, const char *topic, struct broker_list kept, int32_t fallback)
{
    if (cluster_unreadable(cluster, PATH_TOPIC_CONFIGS "/%s", topic))
        return MIN_ISR_UNREADABLE;
    return cluster_min_isr_on(cluster, topic, kept, fallback);
}

bool falls_below_min_isr(size_t now, size_t after, int32_t min_isr)
{
    return min_isr == MIN_ISR_UNREADABLE ? after < now : now >= (size_t)min_isr && after < (size_t)min_isr;
}

enum harm harm_of_cut(const struct cluster *cluster, const struct partition *partition, struct broker_list kept,
                      int32_t min_isr)
{
    if (brokers_contain_all(kept, partition->replicas))
        return HARM_NONE;
    /* The last member of an ISR stays listed when its disk fails, so without a leader the ISR proves nothing. */
    size_t after = partition_count_in_sync(cluster, partition, kept);
    if (after == 0 || partition_leader(cluster, partition) == NO_BROKER)
        return HARM_LAST_COPY;
    size_t now = partition_count_in_sync(cluster, partition, partition->replicas);
    if (min_isr == 0)
        return after == 1 && now > 1 && kept.count > 1 ? HARM_UNKNOWN_MIN_ISR : HARM_NONE;
    return falls_below_min_isr(now, after, min_isr) ? HARM_BELOW_MIN_ISR : HARM_NONE;
}

bool harm_forbids(enum harm harm, bool allow_downtime)
{
    return harm == HARM_LAST_COPY || (harm == HARM_BELOW_MIN_ISR && !allow_downtime);
}

const char *harm_text(struct arena *arena, const struct cluster *cluster, const struct partition *partition,
                      struct broker_list kept, int32_t min_isr)
{
    const char *replicas = brokers_text(arena, kept);
    switch (harm_of_cut(cluster, partition, kept, min_isr)) {
    case HARM_NONE:
        break;
    case HARM_UNKNOWN_MIN_ISR:
        return arena_printf(arena,
                            "only 1 of the replicas [%s] is in sync, so writes with acks=all fail if the brokers' "
                            "min.insync.replicas is higher",
                            replicas);
    case HARM_BELOW_MIN_ISR:
        if (min_isr == MIN_ISR_UNREADABLE)
            return arena_printf(arena,
                                "keeping only [%s] drops a replica that is in sync, and the topic's config with its "
                                "min.insync.replicas cannot be read, so writes with acks=all may fail",
                                replicas);
        return arena_printf(arena,
                            "the replicas [%s] have %zu in sync and min.insync.replicas is %d, so writes with "
                            "acks=all would fail",
                            replicas, partition_count_in_sync(cluster, partition, kept), min_isr);
    case HARM_LAST_COPY:
        if (partition_leader(cluster, partition) == NO_BROKER)
            return arena_printf(arena, "it has no leader, so keeping only [%s] could delete its last copy", replicas);
        return arena_printf(arena,
                            "none of the replicas [%s] is alive and in sync, so keeping only them would delete its "
                            "only good copies",
                            replicas);
    }
    return NULL;
}

const char *controller_trap_text(struct arena *arena, const struct unreadable *trap)
{
    const char *removal = trap->topic
                              ? "or, if that topic is not needed, remove it with `deleteall` in zookeeper-shell.sh "
                                "(`rmr` before Kafka 2.4)"
                              : "with `set` in zookeeper-shell.sh";
    return arena_printf(arena,
                        "the request can be stopped only by a controller election, and no new controller can start "
                        "while %s. Put its content back from a snapshot, %s",
                        unreadable_znode_text(arena, trap), removal);
}
