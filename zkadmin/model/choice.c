#include "model/choice.h"

bool singles_limit_topic(const struct partition_refs *singles, const char *topic)
{
    return singles && VEC_SEARCH(singles, &topic, compare_by_name);
}

bool singles_allow(const struct partition_refs *singles, const char *topic, int32_t partition)
{
    struct partition_ref key = {topic, partition};
    return !singles_limit_topic(singles, topic) || VEC_SEARCH(singles, &key, partition_ref_compare);
}

void cluster_keep_singles(struct cluster *cluster, const struct partition_refs *singles)
{
    VEC_EACH (topic, &cluster->topics)
        if (singles_limit_topic(singles, topic->name))
            VEC_KEEP_IF(partition, &topic->partitions, singles_allow(singles, topic->name, partition->id));
}
