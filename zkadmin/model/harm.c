#include "model/harm.h"

#include "model/throttles.h"

enum harm harm_of_cut(const struct cluster *cluster, const struct partition *partition, struct broker_list kept,
                      int32_t min_isr)
{
    if (brokers_contain_all(kept, partition->replicas))
        return HARM_NONE;
    /* The last member of an ISR stays listed when its disk fails, so without a leader the ISR proves nothing. */
    int64_t after = (int64_t)partition_count_in_sync(cluster, partition, kept);
    if (after == 0 || partition_leader(cluster, partition) == NO_BROKER)
        return HARM_LAST_COPY;
    int64_t now = (int64_t)partition_count_in_sync(cluster, partition, partition->replicas);
    if (min_isr <= 0)
        return after == 1 && now > 1 && kept.count > 1 ? HARM_UNKNOWN_MIN_ISR : HARM_NONE;
    return now >= min_isr && after < min_isr ? HARM_BELOW_MIN_ISR : HARM_NONE;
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
