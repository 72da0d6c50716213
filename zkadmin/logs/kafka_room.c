#include "logs/kafka_room.h"

#include "logs/strays.h"
#include "model/bounds.h"
#include "model/disks.h"

/* A file of sizes may be older than a move. The old replica then looks like a stray, but the new one is missing. */
static bool predates_move(const struct cluster *cluster, const struct cluster_view *view,
                          const struct replica_view *replica)
{
    const struct partition *partition = cluster_partition(cluster, replica->topic, replica->partition);
    for (size_t i = 0; partition && i < partition->replicas.count; i++) {
        broker_id id = partition->replicas.items[i];
        const struct broker_view *holder = view_disks(view, id);
        if (holder ? !view_failed_dir(holder) && !view_replica(holder, replica->topic, replica->partition)
                   : !view_broker(view, id) && cluster_broker(cluster, id))
            return true;
    }
    return false;
}

static int64_t stray_bytes(const struct cluster *cluster, const struct cluster_view *view, broker_id id)
{
    const struct broker_view *broker = view_disks(view, id);
    int64_t bytes = 0;
    for (size_t i = 0; broker && i < broker->replicas.count; i++) {
        const struct replica_view *replica = &broker->replicas.items[i];
        if (replica->bytes > 0 && cluster_has_loaded(cluster, replica->topic) &&
            replica_is_stray(cluster, id, replica->topic, replica->partition) && !predates_move(cluster, view, replica))
            bytes = bytes_sum(bytes, replica->bytes);
    }
    return bytes;
}

int64_t kafka_room(const struct cluster *cluster, const struct capacities *given, const struct cluster_view *view,
                   broker_id id)
{
    if (capacity_of(given, view, id) <= 0)
        return SIZE_UNKNOWN;
    return most(0, space_for_replicas(given, view, id) - stray_bytes(cluster, view, id));
}
