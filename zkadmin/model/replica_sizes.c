#include "model/replica_sizes.h"

#include "model/bounds.h"
#include "model/view.h"

static int64_t told_bytes(const struct sizes *sizes, const char *topic, int32_t partition, broker_id broker)
{
    const struct replica_view *replica =
        view_replica(view_broker(sizes ? sizes->view : NULL, broker), topic, partition);
    return replica ? replica->bytes : SIZE_UNKNOWN;
}

int64_t new_replica_bytes(const struct sizes *sizes, const char *topic, const struct partition *partition)
{
    broker_id leader = partition->state ? partition->state->leader : NO_BROKER;
    int64_t bytes = told_bytes(sizes, topic, partition->id, leader);
    return bytes != SIZE_UNKNOWN ? bytes : sizes_find(sizes, topic, partition->id);
}

int64_t replica_bytes_on(const struct sizes *sizes, const char *topic, const struct partition *partition,
                         broker_id broker)
{
    int64_t own =
        brokers_contain(partition->replicas, broker) ? told_bytes(sizes, topic, partition->id, broker) : SIZE_UNKNOWN;
    if (own != SIZE_UNKNOWN && partition->state && brokers_contain(partition->state->isr, broker))
        return own;
    return most(own, new_replica_bytes(sizes, topic, partition));
}
