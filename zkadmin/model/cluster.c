#include "model/cluster.h"

#include "model/paths.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_PATH = 512 /* Kafka's topic names end at 249 characters */, FIRST_ELECTION_MS = 15 * 1000 };

/* What was not loaded would read as deleted, leaderless or unset. The builds that the tests run refuse to be asked. */
#ifndef CHECK_LOADS
#define NDEBUG
#endif
#include <assert.h>

void cluster_sort(struct cluster *cluster)
{
    VEC_SORT(&cluster->unreadable, compare_by_name);
    VEC_SORT(&cluster->brokers, compare_by_id);
    VEC_SORT(&cluster->topics, compare_by_name);
    VEC_SORT(&cluster->configs, compare_by_name);
}

void topic_sort(struct topic *topic)
{
    VEC_SORT(&topic->partitions, compare_by_id);
}

const struct broker *cluster_broker(const struct cluster *cluster, broker_id id)
{
    return VEC_FIND_ID(&cluster->brokers, id);
}

bool cluster_has_loaded(const struct cluster *cluster, const char *topic)
{
    return !cluster->only_topics || names_contain(cluster->only_topics, topic);
}

struct topic *cluster_topic(const struct cluster *cluster, const char *name)
{
    assert(cluster_has_loaded(cluster, name));
    static _Thread_local size_t last;
    return VEC_SEARCH_FROM(&cluster->topics, &name, compare_by_name, &last);
}

struct partition *topic_partition(const struct topic *topic, int32_t id)
{
    return VEC_FIND_ID(&topic->partitions, id);
}

struct partition *cluster_partition(const struct cluster *cluster, const char *topic, int32_t id)
{
    const struct topic *found = cluster_topic(cluster, topic);
    return found ? topic_partition(found, id) : NULL;
}

struct config *cluster_loaded_config(const struct cluster *cluster, const char *entity)
{
    static _Thread_local size_t last;
    return VEC_SEARCH_FROM(&cluster->configs, &entity, compare_by_name, &last);
}

static inline bool config_is_unread(const struct cluster *cluster, const char *entity)
{
    const char *name = entity_topic(entity);
    const struct topic *topic = name && cluster_has_loaded(cluster, name) ? cluster_topic(cluster, name) : NULL;
    return cluster->configs_unread || (topic && topic->config_unread);
}

struct config *cluster_config(const struct cluster *cluster, const char *entity)
{
    assert(!config_is_unread(cluster, entity));
    (void)config_is_unread;
    return cluster_loaded_config(cluster, entity);
}

const struct config *cluster_topic_config(const struct cluster *cluster, const char *topic)
{
    char entity[sizeof "topics/" + LONGEST_PATH];
    *(char *)mempcpy(stpcpy(entity, "topics/"), topic, strnlen(topic, LONGEST_PATH)) = '\0';
    return cluster_config(cluster, entity);
}

bool cluster_knows_broker(const struct cluster *cluster, broker_id id)
{
    if (cluster_broker(cluster, id))
        return true;
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if (brokers_contain(partition->replicas, id))
            return true;
    return false;
}

struct broker_list cluster_broker_ids(struct arena *arena, const struct cluster *cluster)
{
    broker_id *ids = ARENA_NEW(arena, broker_id, cluster->brokers.count);
    for (size_t i = 0; i < cluster->brokers.count; i++)
        ids[i] = cluster->brokers.items[i].id;
    return (struct broker_list){ids, cluster->brokers.count};
}

enum life broker_life(const struct cluster *cluster, broker_id id)
{
    const struct broker_fact *fact = broker_fact(cluster->facts, id);
    const struct broker *broker = fact ? cluster_broker(cluster, id) : NULL;
    return broker && broker->registered_zxid == fact->registered_zxid ? fact->life : LIFE_UNTESTED;
}

bool broker_is_alive(const struct cluster *cluster, broker_id id)
{
    return cluster_broker(cluster, id) && broker_life(cluster, id) < LIFE_SILENT;
}

int32_t broker_release(const struct cluster *cluster, broker_id id)
{
    const struct broker_fact *fact = broker_fact(cluster->facts, id);
    return fact ? fact->release : 0;
}

broker_id cluster_first_dead(const struct cluster *cluster, struct broker_list list)
{
    VEC_EACH (id, &list)
        if (!broker_is_alive(cluster, *id))
            return *id;
    return NO_BROKER;
}

struct broker_list brokers_silent(struct arena *arena, const struct cluster *cluster, struct broker_list list,
                                  enum life life)
{
    VEC(broker_id) silent = {0};
    VEC_EACH (id, &list)
        if (broker_life(cluster, *id) >= life)
            VEC_PUSH(arena, &silent, *id);
    return (struct broker_list){silent.items, silent.count};
}

const char *broker_absence_text(struct arena *arena, const struct cluster *cluster, broker_id id)
{
    if (broker_life(cluster, id) < LIFE_SILENT)
        return arena_printf(arena, "broker %d is down", id);
    return arena_printf(arena, "broker %d is registered but does not answer (%s)", id,
                        broker_fact(cluster->facts, id)->silence);
}

const struct unreadable *cluster_unreadable(const struct cluster *cluster, const char *path_format, ...)
{
    if (cluster->unreadable.count == 0)
        return NULL;
    char path[LONGEST_PATH];
    va_list arguments;
    va_start(arguments, path_format);
    vsnprintf(path, sizeof path, path_format, arguments);
    va_end(arguments);
    return VEC_SEARCH(&cluster->unreadable, &(struct unreadable){.path = path}, compare_by_name);
}

const struct unreadable *cluster_unreadable_config(const struct cluster *cluster, const char *entity)
{
    const struct unreadable *own = cluster_unreadable(cluster, CONFIG_PATH, entity);
    return own || entity_topic(entity) ? own : cluster_unreadable(cluster, PATH_BROKER_CONFIGS);
}

const struct unreadable *cluster_controller_trap(const struct cluster *cluster)
{
    VEC_EACH (znode, &cluster->unreadable)
        if (znode->traps_controller)
            return znode;
    return NULL;
}

bool cluster_takes_config_changes(const struct cluster *cluster)
{
    return cluster->id != NULL;
}

const char *cluster_dynamic_setting(const struct cluster *cluster, broker_id id, const char *key)
{
    assert(!cluster->configs_unread);
    /* The brokers' configs come first, and are few beside the topics'. */
    size_t first = 0, count = cluster->configs.count;
    while (first < count && !entity_topic(cluster->configs.items[first].entity))
        first = 2 * first + 1;
    if (first == 0)
        return NULL;
    VEC(struct config) configs = {.items = cluster->configs.items, .count = first < count ? first : count};
    char entity[sizeof "brokers/" + NUMBER_TEXT_SIZE];
    *text_write_number(stpcpy(entity, "brokers/"), id) = '\0';
    const char *own = config_get(VEC_SEARCH(&configs, &(const char *){entity}, compare_by_name), key);
    return own ? own : config_get(VEC_SEARCH(&configs, &(const char *){ENTITY_BROKER_DEFAULTS}, compare_by_name), key);
}

const char *cluster_broker_setting(const struct cluster *cluster, broker_id id, const char *key)
{
    const char *dynamic = cluster_dynamic_setting(cluster, id, key);
    return dynamic ? dynamic : static_setting(cluster->facts, id, key);
}

static int32_t min_isr_from(const char *value, int32_t fallback)
{
    int64_t minimum;
    return config_value_number(value, &minimum) && minimum > 0 && minimum <= INT32_MAX ? (int32_t)minimum : fallback;
}

int32_t cluster_min_isr_on(const struct cluster *cluster, const char *topic, struct broker_list leaders,
                           int32_t fallback)
{
    int32_t highest = min_isr_from(config_get(cluster_topic_config(cluster, topic), KEY_MIN_ISR), 0);
    if (highest > 0)
        return highest;
    VEC_EACH (id, &leaders) {
        int32_t minimum = min_isr_from(cluster_broker_setting(cluster, *id, KEY_MIN_ISR), fallback);
        highest = minimum > highest ? minimum : highest;
    }
    return highest;
}

bool topic_has_placement_constraints(const struct cluster *cluster, const char *topic)
{
    const char *value = config_get(cluster_topic_config(cluster, topic), "confluent.placement.constraints");
    return value && strchr(value, '"'); /* "" and "{}" constrain nothing */
}

/* A topic keeps its old znode until its first move, so after an upgrade only the brokers show their release. */
bool topic_name_fits_a_znode(const char *name)
{
    for (const char *c = name; *c; c++)
        if (*c == '/' || (unsigned char)*c < ' ')
            return false;
    return *name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

bool topic_is_internal(const char *topic)
{
    return text_starts_with(topic, "__");
}

bool topic_is_kafkas_own(const char *name)
{
    return text_equal(name, "__consumer_offsets") || text_equal(name, "__transaction_state");
}

bool topic_reorders_at_once(const struct cluster *cluster, const struct topic *topic)
{
    enum { REGISTRATION_OF_2_7 = 5 };
    size_t recent = 0;
    VEC_EACH (broker, &cluster->brokers)
        recent += broker->format >= REGISTRATION_OF_2_7;
    return (topic && topic->marks_moves) || (recent > 0 && recent == cluster->brokers.count);
}

bool partition_is_marked(const struct partition *partition)
{
    return partition->adding.count > 0 || partition->removing.count > 0;
}

bool partition_is_moving(const struct cluster *cluster, const char *topic, const struct partition *partition)
{
    return partition_is_marked(partition) || plan_find(&cluster->reassignment.moves, topic, partition->id);
}

bool partition_is_starting(const struct cluster *cluster, const struct topic *topic, const struct partition *partition)
{
    return !partition->state && cluster->seen_at_ms - topic->changed_ms < FIRST_ELECTION_MS &&
           topic->changed_zxid > cluster->controller.elected_zxid &&
           !cluster_unreadable(cluster, STATE_PATH, topic->name, partition->id);
}

broker_id partition_known_leader(const struct cluster *cluster, const struct partition *partition)
{
    return partition->state && cluster_broker(cluster, partition->state->leader) ? partition->state->leader : NO_BROKER;
}

broker_id partition_leader(const struct cluster *cluster, const struct partition *partition)
{
    assert(!partition->state_unread);
    return partition_known_leader(cluster, partition);
}

size_t partition_count_in_sync(const struct cluster *cluster, const struct partition *partition,
                               struct broker_list list)
{
    size_t count = 0;
    if (partition_leader(cluster, partition) != NO_BROKER)
        VEC_EACH (id, &list)
            count += brokers_contain(partition->state->isr, *id) && broker_is_alive(cluster, *id);
    return count;
}

bool replica_is_listed_in_sync(const struct cluster *cluster, const struct partition *partition, broker_id id)
{
    return partition_leader(cluster, partition) != NO_BROKER && brokers_contain(partition->state->isr, id) &&
           cluster_broker(cluster, id);
}

size_t partition_count_listed_in_sync(const struct cluster *cluster, const struct partition *partition)
{
    size_t count = 0;
    VEC_EACH (id, &partition->replicas)
        count += replica_is_listed_in_sync(cluster, partition, *id);
    return count;
}

bool partition_all_in_sync(const struct cluster *cluster, const struct partition *partition, struct broker_list list)
{
    return partition_count_in_sync(cluster, partition, list) == list.count;
}

bool replica_is_in_sync(const struct cluster *cluster, const struct partition *partition, broker_id id)
{
    return partition_all_in_sync(cluster, partition, (struct broker_list){&id, 1});
}
