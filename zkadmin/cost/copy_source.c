#include "cost/copy_source.h"

broker_id copy_source(const struct cluster *cluster, const struct partition *partition, struct broker_list replicas)
{
    broker_id leader = partition_known_leader(cluster, partition);
    if (leader != NO_BROKER)
        return leader;
    VEC_EACH (id, &replicas)
        if (cluster_broker(cluster, *id))
            return *id;
    return brokers_first(replicas);
}

enum crossing copy_crossing(const struct broker *from, const struct broker *to)
{
    if (!from || !to || !from->rack || !to->rack)
        return CROSSING_UNKNOWN;
    return text_equal(from->rack, to->rack) ? STAYS_IN_RACK : CROSSES_RACKS;
}
