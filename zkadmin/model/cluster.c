#include "model/cluster.h"

#include <stdio.h>
#include <string.h>

static int compare_brokers(const void *a, const void *b)
{
    return COMPARE(((const struct broker *)a)->id, ((const struct broker *)b)->id);
}

static int compare_topics(const void *a, const void *b)
{
    return strcmp(((const struct topic *)a)->name, ((const struct topic *)b)->name);
}

static int compare_partitions(const void *a, const void *b)
{
    return COMPARE(((const struct partition *)a)->id, ((const struct partition *)b)->id);
}

static int compare_configs(const void *a, const void *b)
{
    return strcmp(((const struct config *)a)->entity, ((const struct config *)b)->entity);
}

void cluster_sort(struct cluster *cluster)
{
    VEC_SORT(&cluster->brokers, compare_brokers);
    VEC_SORT(&cluster->topics, compare_topics);
    VEC_SORT(&cluster->configs, compare_configs);
}

void topic_sort(struct topic *topic)
{
    VEC_SORT(&topic->partitions, compare_partitions);
}

const struct broker *cluster_broker(const struct cluster *cluster, broker_id id)
{
    return VEC_SEARCH(&cluster->brokers, &(struct broker){.id = id}, compare_brokers);
}

struct topic *cluster_topic(const struct cluster *cluster, const char *name)
{
    return VEC_SEARCH(&cluster->topics, &(struct topic){.name = name}, compare_topics);
}

struct partition *topic_partition(const struct topic *topic, int32_t id)
{
    if (id >= 0 && (size_t)id < topic->partitions.count && topic->partitions.items[id].id == id)
        return &topic->partitions.items[id];
    return VEC_SEARCH(&topic->partitions, &(struct partition){.id = id}, compare_partitions);
}

struct partition *cluster_partition(const struct cluster *cluster, const char *topic, int32_t id)
{
    const struct topic *found = cluster_topic(cluster, topic);
    return found ? topic_partition(found, id) : NULL;
}

struct config *cluster_config(const struct cluster *cluster, const char *entity)
{
    return VEC_SEARCH(&cluster->configs, &(struct config){.entity = entity}, compare_configs);
}

const struct config *cluster_topic_config(const struct cluster *cluster, const char *topic)
{
    char entity[512]; /* Kafka's topic names end at 249 characters */
    snprintf(entity, sizeof entity, "topics/%s", topic);
    return cluster_config(cluster, entity);
}

bool cluster_knows_broker(const struct cluster *cluster, broker_id id)
{
    if (cluster_broker(cluster, id))
        return true;
    VEC_EACH (topic, &cluster->topics)
        VEC_EACH (partition, &topic->partitions)
            if (brokers_contain(partition->replicas, id))
                return true;
    return false;
}

broker_id cluster_first_dead(const struct cluster *cluster, struct broker_list list)
{
    VEC_EACH (id, &list)
        if (!cluster_broker(cluster, *id))
            return *id;
    return NO_BROKER;
}

int32_t cluster_min_isr(const struct cluster *cluster, const char *topic, int32_t fallback)
{
    int64_t minimum;
    bool set = config_get_number(cluster_topic_config(cluster, topic), KEY_MIN_ISR, &minimum) ||
               config_get_number(cluster_config(cluster, ENTITY_BROKER_DEFAULTS), KEY_MIN_ISR, &minimum);
    return set && minimum > 0 && minimum <= INT32_MAX ? (int32_t)minimum : fallback;
}

struct plan cluster_moves_in_flight(struct arena *arena, const struct cluster *cluster)
{
    const struct plan *requested = &cluster->reassignment.moves;
    struct plan moves = {.items = arena_copy(arena, requested->items, requested->count, sizeof(struct move)),
                         .count = requested->count};
    VEC_EACH (topic, &cluster->topics) {
        VEC_EACH (partition, &topic->partitions) {
            if (!partition_is_marked(partition) || plan_find(requested, topic->name, partition->id))
                continue;
            struct broker_list target = brokers_without(arena, partition->replicas, partition->removing);
            VEC_PUSH(arena, &moves, (struct move){.topic = topic->name, .partition = partition->id, .target = target});
        }
    }
    plan_sort(&moves);
    return moves;
}

bool partition_is_marked(const struct partition *partition)
{
    return partition->adding.count > 0 || partition->removing.count > 0;
}

bool partition_is_moving(const struct cluster *cluster, const char *topic, const struct partition *partition)
{
    return partition_is_marked(partition) || plan_find(&cluster->reassignment.moves, topic, partition->id);
}

broker_id partition_leader(const struct cluster *cluster, const struct partition *partition)
{
    return partition->state && cluster_broker(cluster, partition->state->leader) ? partition->state->leader : NO_BROKER;
}

size_t partition_count_in_sync(const struct cluster *cluster, const struct partition *partition,
                               struct broker_list list)
{
    size_t count = 0;
    VEC_EACH (id, &list)
        count += partition->state && brokers_contain(partition->state->isr, *id) && cluster_broker(cluster, *id);
    return count;
}

bool partition_all_in_sync(const struct cluster *cluster, const struct partition *partition, struct broker_list list)
{
    return partition_count_in_sync(cluster, partition, list) == list.count;
}
