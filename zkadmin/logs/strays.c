#include "logs/strays.h"

#include "model/lost.h"
#include "model/paths.h"

bool replica_is_stray(const struct cluster *cluster, broker_id broker, const char *topic, int32_t partition)
{
    const struct topic *known = cluster_topic(cluster, topic);
    if (!known)
        return !cluster_unreadable(cluster, TOPIC_PATH, topic) && !topic_is_lost(cluster->lost, topic);
    const struct partition *assigned = topic_partition(known, partition);
    if (known->deleting || !assigned)
        return !known->deleting;
    return !brokers_contain(assigned->replicas, broker) && !partition_is_moving(cluster, topic, assigned);
}

static int stray_compare(const void *left, const void *right)
{
    const struct stray *a = left, *b = right;
    if (a->broker != b->broker)
        return COMPARE(a->broker, b->broker);
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : move_compare(a, b);
}

struct strays strays_of(struct arena *arena, const struct cluster *cluster, const struct cluster_view *before,
                        const struct cluster_view *after)
{
    struct strays strays = {0};
    if (!after)
        return strays;
    VEC_EACH (broker, &after->brokers) {
        const struct broker_view *earlier = view_broker(before, broker->id);
        VEC_EACH (replica, &broker->replicas)
            if (replica->dir >= 0 && !replica->future &&
                replica_is_stray(cluster, broker->id, replica->topic, replica->partition) &&
                view_replica(earlier, replica->topic, replica->partition))
                VEC_PUSH(arena, &strays,
                         (struct stray){replica->topic, replica->partition, broker->id,
                                        broker->dirs.items[replica->dir].path, replica->bytes});
    }
    VEC_SORT(&strays, stray_compare);
    return strays;
}
