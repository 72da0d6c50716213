#include "model/groups.h"

const struct group_partition *group_partition(const struct consumer_group *group, const char *topic, int32_t partition)
{
    struct partition_ref key = {topic, partition};
    return VEC_SEARCH(&group->partitions, &key, move_compare);
}
