#include "logs/offline.h"

#include "model/paths.h"

#include "model/capacity.h"

/* The controller's list of offline replicas lags behind a restart, so a broker's own word comes first. */
static bool tells_of_sound_disks(const struct broker_view *broker)
{
    return broker && broker->dirs.count > 0 && !view_failed_dir(broker);
}

struct broker_list brokers_with_failed_disk(struct arena *arena, const struct cluster *cluster,
                                            const struct cluster_view *view)
{
    VEC(broker_id) failed = {0};
    if (!view)
        return (struct broker_list){0};
    VEC_EACH (broker, &view->brokers)
        if (view_failed_dir(broker) && cluster_broker(cluster, broker->id))
            VEC_PUSH(arena, &failed, broker->id);
    VEC_EACH (partition, &view->offline.partitions)
        VEC_EACH (id, &partition->brokers)
            if (cluster_broker(cluster, *id) && !tells_of_sound_disks(view_broker(view, *id)))
                VEC_PUSH(arena, &failed, *id);
    return brokers_sorted_unique(arena, (struct broker_list){failed.items, failed.count});
}

/* A failed directory lists no replicas, so its replicas are those that the broker should have and does not list. A view
 * from a file can be old or partial: a replica that is in sync is not offline, whatever that says. */
bool replica_is_on_failed_disk(const struct cluster *cluster, const struct cluster_view *view, const char *topic,
                               const struct partition *partition, broker_id id)
{
    const struct broker_view *broker = view_broker(view, id);
    if (!view || tells_of_sound_disks(broker) || !cluster_broker(cluster, id))
        return false;
    if (brokers_contain(view_offline_replicas(view, topic, partition->id), id))
        return true;
    if (!view_failed_dir(broker) || (partition->state && replica_is_in_sync(cluster, partition, id)))
        return false;
    const struct replica_view *replica = view_replica(broker, topic, partition->id);
    return !replica || replica->dir < 0 || broker->dirs.items[replica->dir].failed;
}

static bool replica_is_offline(const struct cluster *cluster, const struct cluster_view *view, const char *topic,
                               const struct partition *partition, broker_id id)
{
    return !cluster_broker(cluster, id) || replica_is_on_failed_disk(cluster, view, topic, partition, id);
}

bool partition_has_offline_replica(const struct cluster *cluster, const struct cluster_view *view, const char *topic,
                                   const struct partition *partition)
{
    VEC_EACH (id, &partition->replicas)
        if (replica_is_offline(cluster, view, topic, partition, *id))
            return true;
    return false;
}

bool copies_hang_on_a_failed_disk(const struct cluster *cluster, const struct cluster_view *view)
{
    const struct broker *controller = cluster_broker(cluster, cluster->controller.id);
    return !cluster->controller.since_3_4 && controller && controller->format < FORMAT_OF_2_7 &&
           disk_space_of(view_broker(view, controller->id)).total == 0;
}

bool partition_is_offline(const struct cluster *cluster, const struct topic *topic, const struct partition *partition)
{
    return !topic->deleting && partition_leader(cluster, partition) == NO_BROKER &&
           !partition_is_starting(cluster, topic, partition) &&
           !cluster_unreadable(cluster, STATE_PATH, topic->name, partition->id);
}
