#include "safety/stray.h"

#include "base/units.h"

static int64_t bytes_on(const struct cluster_view *view, broker_id broker, const char *topic, int32_t partition)
{
    const struct replica_view *replica = view_replica(view_broker(view, broker), topic, partition);
    return replica && replica->dir >= 0 ? replica->bytes : SIZE_UNKNOWN;
}

/* While the leader has not told, the largest replica in sync stands in for it. */
static int64_t bytes_led(const struct cluster *cluster, const struct cluster_view *view, const char *topic, int32_t id)
{
    const struct partition *partition = cluster_partition(cluster, topic, id);
    if (!partition)
        return SIZE_UNKNOWN;
    int64_t bytes = bytes_on(view, partition_known_leader(cluster, partition), topic, id);
    if (bytes != SIZE_UNKNOWN || !partition->state)
        return bytes;
    VEC_EACH (member, &partition->state->isr)
        if (bytes_on(view, *member, topic, id) > bytes)
            bytes = bytes_on(view, *member, topic, id);
    return bytes;
}

bool stray_may_be_last_copy(const struct cluster *cluster, const struct cluster_view *view, const char *topic,
                            int32_t partition, broker_id broker)
{
    int64_t bytes = bytes_on(view, broker, topic, partition);
    return bytes > 0 && bytes > bytes_led(cluster, view, topic, partition);
}

struct verdict judge_move_onto_strays(struct arena *arena, const struct cluster *cluster,
                                      const struct cluster_view *view, const struct move *move)
{
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    /* A sizes file may list only some brokers. The run asks them all, and is judged again. */
    broker_id leader = partition ? partition_known_leader(cluster, partition) : NO_BROKER;
    if (!partition || (leader != NO_BROKER && !view_broker(view, leader)))
        return verdict_safe();
    VEC_EACH (id, &move->target) {
        if (brokers_contain(partition->replicas, *id) ||
            !stray_may_be_last_copy(cluster, view, move->topic, move->partition, *id))
            continue;
        int64_t led = bytes_led(cluster, view, move->topic, move->partition);
        return verdict_harmful(
            HARM_DATA_LOSS,
            arena_printf(
                arena,
                "broker %d holds a stray of it with %s, and its leader %s%s; that may be the last copy of some "
                "messages, and the move would cut it",
                *id, bytes_text(arena, bytes_on(view, *id, move->topic, move->partition)),
                led == SIZE_UNKNOWN ? "has not told its size" : "only ",
                led == SIZE_UNKNOWN ? "" : bytes_text(arena, led)));
    }
    return verdict_safe();
}
