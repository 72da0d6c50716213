#include "model/replica_sizes.h"

#include "model/bounds.h"
#include "model/view.h"

static int64_t told_bytes(const struct sizes *sizes, const struct partition_size *size, broker_id broker)
{
    const struct replica_view *replica = view_replica(view_broker(sizes->view, broker), size->topic, size->partition);
    return replica ? replica->bytes : SIZE_UNKNOWN;
}

static int64_t leaders_bytes(const struct sizes *sizes, const struct partition_size *size,
                             const struct partition *partition)
{
    int64_t bytes = partition->state ? told_bytes(sizes, size, partition->state->leader) : SIZE_UNKNOWN;
    return bytes != SIZE_UNKNOWN ? bytes : size->bytes;
}

int64_t new_replica_bytes(const struct sizes *sizes, const char *topic, const struct partition *partition)
{
    const struct partition_size *size = sizes_entry(sizes, topic, partition->id);
    return !size ? SIZE_UNKNOWN : size->replicas_differ ? leaders_bytes(sizes, size, partition) : size->bytes;
}

int64_t replica_bytes_on(const struct sizes *sizes, const char *topic, const struct partition *partition,
                         broker_id broker)
{
    const struct partition_size *size = sizes_entry(sizes, topic, partition->id);
    if (!size || !size->replicas_differ)
        return size ? size->bytes : SIZE_UNKNOWN;
    int64_t own = brokers_contain(partition->replicas, broker) ? told_bytes(sizes, size, broker) : SIZE_UNKNOWN;
    bool in_sync =
        partition->state ? brokers_contain(partition->state->isr, broker) : !brokers_contain(partition->adding, broker);
    return own != SIZE_UNKNOWN && in_sync ? own : most(own, leaders_bytes(sizes, size, partition));
}
