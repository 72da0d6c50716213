#include "steps/candidates.h"

#include "progress/progress.h"

enum candidacy candidacy_of(const struct cluster *cluster, const char *topic, const struct partition *partition)
{
    broker_id preferred = brokers_first(partition->replicas);
    if (partition_leader(cluster, partition) == preferred)
        return preferred == NO_BROKER || broker_is_alive(cluster, preferred) ? CANDIDATE_LEADS : CANDIDATE_BEHIND;
    if (partition_is_moving(cluster, topic, partition))
        return CANDIDATE_MOVING;
    return replica_is_in_sync(cluster, partition, preferred) ? CANDIDATE_READY : CANDIDATE_BEHIND;
}

struct candidates find_candidates(struct arena *arena, const struct cluster *cluster)
{
    struct candidates candidates = {0};
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        struct move move = {.topic = topic->name, .partition = partition->id};
        enum candidacy candidacy = topic->deleting ? CANDIDATE_LEADS : candidacy_of(cluster, topic->name, partition);
        if (!topic->deleting && move_unreadable(&move, cluster))
            VEC_PUSH(arena, &candidates.unreadable, move_name(arena, &move));
        else if (candidacy == CANDIDATE_READY)
            VEC_PUSH(arena, &candidates.ready, move);
        else if (candidacy == CANDIDATE_MOVING)
            VEC_PUSH(arena, &candidates.moving, move_name(arena, &move));
        else if (candidacy == CANDIDATE_BEHIND)
            VEC_PUSH(arena, &candidates.behind, move_name(arena, &move));
    }
    return candidates;
}

struct broker_list preferred_leaders(struct arena *arena, const struct cluster *cluster, const struct plan *partitions)
{
    VEC(broker_id) preferred = {0};
    VEC_EACH (move, partitions) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        if (partition)
            VEC_PUSH(arena, &preferred, brokers_first(partition->replicas));
    }
    return brokers_sorted_unique(arena, (struct broker_list){preferred.items, preferred.count});
}
