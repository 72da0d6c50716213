#include "progress/left_copies.h"

#include "model/throttles.h"

static bool is_in_batch(const struct run *run, const char *topic, int32_t partition)
{
    for (size_t i = 0; run->body && run->head.batch.kind == BATCH_DATA && i < run->head.batch.count; i++) {
        const struct move *move = &run->body->plan.items[run->head.batch.items[i].move];
        if (move->partition == partition && text_equal(move->topic, topic))
            return true;
    }
    return false;
}

/* Before Kafka 2.4 nothing marks a move whose request we have deleted, and yet the brokers go on copying. */
static bool lost_its_request(const struct run *run, const char *topic, const struct partition *partition)
{
    if (!run->body)
        return false;
    const struct move *other = plan_find(&run->body->others, topic, partition->id);
    const struct move *ours = plan_find(&run->body->plan, topic, partition->id);
    if (ours && run->body->records[ours - run->body->plan.items].interrupted)
        return !brokers_contain_all(ours->target, partition->replicas);
    return other && other->target.count > 0 && !brokers_equal(partition->replicas, other->target);
}

static struct broker_list still_fetching(struct arena *arena, const struct config_edit *list,
                                         const struct partition *partition)
{
    VEC(broker_id) fetching = {0};
    VEC_EACH (id, &partition->replicas)
        if (throttle_list_has(arena, list->after, partition->id, *id) &&
            !(partition->state && brokers_contain(partition->state->isr, *id)))
            VEC_PUSH(arena, &fetching, *id);
    return (struct broker_list){fetching.items, fetching.count};
}

struct plan left_copies(struct arena *arena, const struct run *run, const struct cluster *cluster)
{
    struct plan copies = {0};
    VEC_EACH (override, &run->overrides) {
        const struct config_edit *list = override_key(override, KEY_FOLLOWER_REPLICAS);
        const struct topic *topic = list ? cluster_topic(cluster, entity_name(override->entity)) : NULL;
        if (!topic || topic->created_zxid > override->changed_zxid)
            continue;
        VEC_EACH (partition, &topic->partitions) {
            if (!(partition_is_moving(cluster, topic->name, partition) ||
                  lost_its_request(run, topic->name, partition)) ||
                is_in_batch(run, topic->name, partition->id))
                continue;
            struct broker_list fetching = still_fetching(arena, list, partition);
            if (fetching.count > 0)
                VEC_PUSH(arena, &copies,
                         (struct move){.topic = topic->name, .partition = partition->id, .target = fetching});
        }
    }
    return copies;
}
