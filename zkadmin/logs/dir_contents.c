#include "logs/dir_contents.h"

#include "logs/offline.h"
#include "logs/strays.h"

struct dir_contents dir_contents_of(struct arena *arena, const struct cluster *cluster, const struct cluster_view *view,
                                    const struct broker_view *broker, const struct log_dir *dir)
{
    struct dir_contents contents = {0};
    if (dir->failed) {
        CLUSTER_EACH_PARTITION (topic, partition, cluster)
            if (brokers_contain(partition->replicas, broker->id) &&
                replica_is_on_failed_disk(cluster, view, topic->name, partition, broker->id))
                plan_add(arena, &contents.replicas, topic->name, partition->id);
        return contents;
    }
    VEC_EACH (replica, &broker->replicas) {
        if (replica->dir != dir - broker->dirs.items)
            continue;
        bool is_stray = replica_is_stray(cluster, broker->id, replica->topic, replica->partition);
        plan_add(arena, is_stray ? &contents.strays : &contents.replicas, replica->topic, replica->partition);
    }
    return contents;
}
