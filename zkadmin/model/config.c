#include "model/config.h"

#include <errno.h>
#include <string.h>

static const char topic_prefix[] = "topics/";

const char *topic_entity(struct arena *arena, const char *topic)
{
    return arena_printf(arena, "%s%s", topic_prefix, topic);
}

const char *broker_entity(struct arena *arena, int32_t broker)
{
    return arena_printf(arena, "brokers/%d", broker);
}

const char *entity_topic(const char *entity)
{
    return text_starts_with(entity, topic_prefix) ? entity + strlen(topic_prefix) : NULL;
}

const char *entity_name(const char *entity)
{
    const char *slash = strchr(entity, '/');
    return slash ? slash + 1 : entity;
}

const char *config_get(const struct config *config, const char *key)
{
    for (size_t i = 0; config && i < config->entries.count; i++)
        if (strcmp(config->entries.items[i].key, key) == 0)
            return config->entries.items[i].value;
    return NULL;
}

bool config_get_number(const struct config *config, const char *key, int64_t *number)
{
    return config_value_number(config_get(config, key), number);
}

bool config_value_number(const char *value, int64_t *number)
{
    if (!value)
        return false;
    char *end;
    errno = 0;
    int64_t parsed = strtoll(value, &end, 10);
    if (errno || end == value || end[strspn(end, " ")] != '\0')
        return false;
    *number = parsed;
    return true;
}

void config_set(struct arena *arena, struct config *config, const char *key, const char *value)
{
    struct config_entry *entries = ARENA_NEW(arena, struct config_entry, config->entries.count + 1);
    size_t count = 0;
    bool placed = !value;
    VEC_EACH (entry, &config->entries) {
        if (strcmp(entry->key, key) != 0) {
            entries[count++] = *entry;
        } else if (!placed) {
            entries[count++] = (struct config_entry){key, value};
            placed = true;
        }
    }
    if (!placed)
        entries[count++] = (struct config_entry){key, value};
    config->entries.items = entries;
    config->entries.count = count;
    config->entries.capacity = 0;
}

static bool is_true(const char *value)
{
    return value && strcasestr(value, "true");
}

bool config_is_tiered(const struct config *config)
{
    return is_true(config_get(config, KEY_REMOTE_STORAGE)) || is_true(config_get(config, KEY_CONFLUENT_TIER));
}

bool is_throttle_rate_key(const char *key)
{
    return text_equal(key, KEY_LEADER_RATE) || text_equal(key, KEY_FOLLOWER_RATE);
}

bool is_throttle_list_key(const char *key)
{
    return text_equal(key, KEY_LEADER_REPLICAS) || text_equal(key, KEY_FOLLOWER_REPLICAS);
}

bool is_throttle_key(const char *key)
{
    return is_throttle_rate_key(key) || is_throttle_list_key(key) || text_equal(key, KEY_LOG_DIR_RATE);
}
