#include "model/choice.h"

bool topic_is_partly_chosen(const struct plan *only_partitions, const char *topic)
{
    return only_partitions && VEC_SEARCH(only_partitions, &topic, compare_by_name);
}

bool partition_is_chosen(const struct plan *only_partitions, const char *topic, int32_t partition)
{
    struct partition_ref key = {topic, partition};
    return !topic_is_partly_chosen(only_partitions, topic) || VEC_SEARCH(only_partitions, &key, move_compare);
}

void cluster_keep_chosen_partitions(struct cluster *cluster, const struct plan *only_partitions)
{
    VEC_EACH (topic, &cluster->topics)
        if (topic_is_partly_chosen(only_partitions, topic->name))
            VEC_KEEP_IF(partition, &topic->partitions,
                        partition_is_chosen(only_partitions, topic->name, partition->id));
}
