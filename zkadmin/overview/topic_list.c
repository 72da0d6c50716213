#include "overview/topic_list.h"

#include "model/replica_sizes.h"
#include "model/transit.h"

static void add_sizes(struct topic_row *row, const struct sizes *sizes, const struct partition *partition,
                      struct broker_list replicas)
{
    const struct partition_size *size = sizes_entry(sizes, row->topic->name, partition->id);
    bool sized = size && size->bytes != SIZE_UNKNOWN;
    amount_add(&row->bytes, sized, sized ? size->bytes : 0);
    VEC_EACH (id, &replicas)
        amount_add(&row->replicated_bytes, sized,
                   sized ? replica_bytes_on(sizes, row->topic->name, partition, *id) : 0);
    amount_add(&row->bytes_in, size_knows_bytes_in(sizes, size), size ? size->bytes_in : 0);
    amount_add(&row->bytes_out, size_knows_bytes_out(sizes, size), size ? size->bytes_out : 0);
}

static int largest_first(const void *left, const void *right)
{
    const struct topic_row *a = left, *b = right;
    if (a->bytes.sum != b->bytes.sum)
        return COMPARE(b->bytes.sum, a->bytes.sum);
    if (a->topic->partitions.count != b->topic->partitions.count)
        return COMPARE(b->topic->partitions.count, a->topic->partitions.count);
    return compare_by_name(a->topic, b->topic);
}

struct topic_list topic_list_of(struct arena *arena, const struct cluster *cluster, const struct run *run,
                                const struct sizes *sizes)
{
    struct topic_list list = {.cluster = cluster, .sizes = sizes};
    const struct topic_settings *settings = topic_settings_of(arena, cluster);
    VEC_EACH (topic, &cluster->topics) {
        struct topic_row row = {.topic = topic, .settings = &settings[topic - cluster->topics.items]};
        VEC_EACH (partition, &topic->partitions) {
            struct broker_list replicas = settled_replicas(arena, cluster, run, topic->name, partition);
            if (partition == topic->partitions.items || replicas.count < row.fewest_replicas)
                row.fewest_replicas = replicas.count;
            if (replicas.count > row.most_replicas)
                row.most_replicas = replicas.count;
            add_sizes(&row, sizes, partition, replicas);
        }
        VEC_PUSH(arena, &list, row);
    }
    VEC_SORT(&list, largest_first);
    return list;
}
