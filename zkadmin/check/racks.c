#include "check/racks.h"

struct racks racks_of(struct arena *arena, const struct cluster *cluster)
{
    size_t count = cluster->brokers.count;
    const struct broker *brokers = cluster->brokers.items;
    struct racks racks = {cluster, ARENA_NEW(arena, size_t, count), ARENA_NEW(arena, size_t, count + 1), 0};
    size_t *rack_size = ARENA_NEW(arena, size_t, count + 1);
    size_t *racks_larger_than = ARENA_NEW(arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        if (!brokers[i].rack)
            continue;
        size_t first = 0;
        while (!text_equal(brokers[first].rack, brokers[i].rack))
            first++;
        racks.of_broker[i] = first + 1;
        racks_larger_than[rack_size[first + 1]++]++;
    }
    /* The best spread fills the racks level by level, and a replica on level k pairs with the k below it. */
    for (size_t level = 0; level < count; level++)
        for (size_t i = 0; i < racks_larger_than[level]; i++, racks.racked++)
            racks.fewest_pairs[racks.racked + 1] = racks.fewest_pairs[racks.racked] + level;
    return racks;
}

static size_t rack_of(const struct racks *racks, broker_id id)
{
    const struct broker *broker = cluster_broker(racks->cluster, id);
    return broker ? racks->of_broker[broker - racks->cluster->brokers.items] : 0;
}

size_t racks_crowding(const struct racks *racks, struct broker_list replicas)
{
    if (racks->racked == 0)
        return 0;
    size_t pairs = 0;
    for (size_t i = 1; i < replicas.count; i++) {
        size_t rack = rack_of(racks, replicas.items[i]);
        for (size_t earlier = 0; rack && earlier < i; earlier++)
            pairs += rack_of(racks, replicas.items[earlier]) == rack;
    }
    size_t fewest = racks->fewest_pairs[replicas.count < racks->racked ? replicas.count : racks->racked];
    return pairs > fewest ? pairs - fewest : 0;
}
