#include "model/throttles.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_NAMES_SHOWN = 20 };

const char OLDEST_KAFKA_TEXT[] = "this cluster has no /cluster/id, so its Kafka is older than 0.10.1";

static const char *const throttle_keys[] = {KEY_LEADER_RATE, KEY_FOLLOWER_RATE, KEY_LEADER_REPLICAS,
                                            KEY_FOLLOWER_REPLICAS};

struct throttled *throttle_scope_add(struct arena *arena, struct throttle_scope *scope, const char *entity)
{
    for (size_t i = scope->count; i-- > 0;) /* the partitions of a topic come together */
        if (strcmp(scope->items[i].entity, entity) == 0)
            return &scope->items[i];
    VEC_PUSH(arena, scope, (struct throttled){.entity = entity});
    return &scope->items[scope->count - 1];
}

void throttle_scope_add_brokers(struct arena *arena, struct throttle_scope *scope, struct broker_list brokers)
{
    VEC_EACH (id, &brokers)
        throttle_scope_add(arena, scope, broker_entity(arena, *id));
}

static void add_pairs(struct arena *arena, struct text *list, int32_t partition, struct broker_list brokers)
{
    VEC_EACH (id, &brokers)
        text_printf(arena, list, "%s%d:%d", list->count ? "," : "", partition, *id);
}

/* Any present replica may come to lead, so all are listed as senders. */
void throttle_scope_add_copy(struct arena *arena, struct throttle_scope *scope, const char *topic, int32_t partition,
                             struct broker_list present, struct broker_list future)
{
    struct throttled *throttled = throttle_scope_add(arena, scope, topic_entity(arena, topic));
    add_pairs(arena, &throttled->leader_pairs, partition, present);
    add_pairs(arena, &throttled->follower_pairs, partition, brokers_without(arena, future, present));
}

static bool is_pair(const char *text)
{
    size_t partition = strspn(text, "0123456789");
    if (partition == 0 || text[partition] != ':')
        return false;
    size_t broker = strspn(text + partition + 1, "0123456789");
    return broker > 0 && text[partition + 1 + broker] == '\0';
}

/* Kafka accepts lists with spaces and empty elements, but its brokers then fail to parse them, and may not start. So
 * only clean pairs are written. "*" covers all pairs, and cannot be mixed with them. */
static const char *joined_list(struct arena *arena, const char *kept, const struct text *added)
{
    struct names pairs = {0};
    char *elements = arena_printf(arena, "%s,%s", kept ? kept : "", text_string(added)), *rest;
    for (char *element = strtok_r(elements, ", \t\r\n", &rest); element; element = strtok_r(NULL, ", \t\r\n", &rest)) {
        if (strcmp(element, "*") == 0)
            return "*";
        if (is_pair(element))
            VEC_PUSH(arena, &pairs, element);
    }
    names_sort_unique(&pairs);
    struct text list = {0};
    VEC_EACH (pair, &pairs)
        text_printf(arena, &list, "%s%s", list.count ? "," : "", *pair);
    return list.items;
}

bool throttle_list_has(struct arena *arena, const char *list, int32_t partition, broker_id broker)
{
    return text_equal(list, "*") ||
           (list && strstr(arena_printf(arena, ",%s,", list), arena_printf(arena, ",%d:%d,", partition, broker)));
}

static const struct text *pairs_for(const struct throttled *throttled, const char *key)
{
    return strcmp(key, KEY_LEADER_REPLICAS) == 0 ? &throttled->leader_pairs : &throttled->follower_pairs;
}

static bool key_belongs_to(const char *entity, const char *key)
{
    return entity_topic(entity) ? is_throttle_list_key(key) : is_throttle_rate_key(key);
}

const char *throttle_value(struct arena *arena, const struct throttled *throttled, const char *key, int64_t rate,
                           const char *kept)
{
    if (!key_belongs_to(throttled->entity, key))
        return NULL;
    return is_throttle_rate_key(key) ? arena_printf(arena, "%" PRId64, rate)
                                     : joined_list(arena, kept, pairs_for(throttled, key));
}

/* Only Kafka 3.9 obeys a rate in the brokers' defaults, but on any release it tells what the operator allows. */
int64_t throttle_within_limit(const struct cluster *cluster, const char *key, const char *own, int64_t rate)
{
    int64_t limit;
    const char *standing = own ? own : config_get(cluster_config(cluster, ENTITY_BROKER_DEFAULTS), key);
    return config_value_number(standing, &limit) && limit >= 0 && limit < rate ? limit : rate;
}

bool config_edits_want(struct arena *arena, struct config_edits *edits, const struct cluster *cluster,
                       const struct run *run, const char *entity, const char *key, const char *value)
{
    const char *before = run_lasting_value(run, entity, cluster_config(cluster, entity), key);
    if (text_equal(before, value))
        return false;
    VEC_PUSH(arena, edits, (struct config_edit){entity, key, before, value});
    return true;
}

void throttles_want_on(struct arena *arena, struct config_edits *edits, const struct cluster *cluster,
                       const struct throttle_scope *scope, int64_t rate, enum old_lists old_lists)
{
    VEC_EACH (throttled, scope) {
        for (size_t i = 0; i < COUNT_OF(throttle_keys); i++) {
            const char *key = throttle_keys[i], *present = config_get(cluster_config(cluster, throttled->entity), key);
            const char *value = old_lists == OLD_LISTS_REPLACED && is_throttle_list_key(key)
                                    ? text_string(pairs_for(throttled, key))
                                    : throttle_value(arena, throttled, key, rate, present);
            if (value && key_belongs_to(throttled->entity, key))
                config_edits_want(arena, edits, cluster, NULL, throttled->entity, key, value);
        }
    }
}

bool throttles_want_off(struct arena *arena, struct config_edits *edits, const struct cluster *cluster,
                        const struct run *run, const char *entity, enum removal removal)
{
    bool any = removal == REMOVE_ALL && config_edits_want(arena, edits, cluster, run, entity, KEY_LOG_DIR_RATE, NULL);
    for (size_t i = 0; i < COUNT_OF(throttle_keys); i++) {
        const char *value = run_lasting_value(run, entity, cluster_config(cluster, entity), throttle_keys[i]);
        if (value && !(removal == REMOVE_OF_REASSIGNMENT && strchr(value, '*')))
            any |= config_edits_want(arena, edits, cluster, run, entity, throttle_keys[i], NULL);
    }
    return any;
}

const char *unreadable_znode_text(struct arena *arena, const struct unreadable *znode)
{
    return arena_printf(arena, "the znode %s is unreadable (%s)", znode->path, znode->cause);
}

static const char *unreadable_config_text(struct arena *arena, const struct cluster *cluster, const char *entity)
{
    const struct unreadable *znode = cluster_unreadable_config(cluster, entity);
    return znode ? unreadable_znode_text(arena, znode) : NULL;
}

const char *config_obstacle(struct arena *arena, const struct cluster *cluster, const char *entity)
{
    return cluster_takes_config_changes(cluster) ? unreadable_config_text(arena, cluster, entity) : OLDEST_KAFKA_TEXT;
}

const char *throttle_obstacle(struct arena *arena, const struct cluster *cluster, const struct pacing *pacing,
                              const char *topic, const struct partition *partition, struct broker_list future)
{
    if (cluster->unreadable.count == 0 || pacing->throttle == THROTTLE_OFF || !cluster_takes_config_changes(cluster))
        return NULL;
    const char *cause = unreadable_config_text(arena, cluster, topic_entity(arena, topic));
    if (!cause && partition->state)
        cause = unreadable_config_text(arena, cluster, broker_entity(arena, partition->state->leader));
    VEC_EACH (id, &future)
        if (!cause && !brokers_contain(partition->replicas, *id))
            cause = unreadable_config_text(arena, cluster, broker_entity(arena, *id));
    return cause ? arena_printf(arena, "the copy cannot be throttled, because %s; fix it, or use --throttle off", cause)
                 : NULL;
}

static void add_part(struct arena *arena, struct text *text, const char *what, const struct names *names)
{
    if (names->count > 0)
        text_printf(arena, text, "%s%s%s %s", text->count ? "; " : "", what, text_plural(names->count),
                    names_text(arena, names, MOST_NAMES_SHOWN));
}

const char *overrides_text(struct arena *arena, const struct run *run)
{
    struct names shortened = {0}, topics = {0}, brokers = {0};
    VEC_EACH (override, &run->overrides) {
        const char *topic = entity_topic(override->entity);
        bool has_retention = override_key(override, KEY_RETENTION) != NULL;
        if (!topic)
            VEC_PUSH(arena, &brokers, entity_name(override->entity));
        if (topic && has_retention)
            VEC_PUSH(arena, &shortened, topic);
        if (topic && override->keys.count > (size_t)has_retention)
            VEC_PUSH(arena, &topics, topic);
    }
    struct text text = {0};
    add_part(arena, &text, "a short retention.ms, which deletes old messages, on topic", &shortened);
    add_part(arena, &text, "throttled replicas on topic", &topics);
    add_part(arena, &text, "a throttle rate on broker", &brokers);
    return text.items;
}
