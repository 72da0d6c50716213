#include "check/compared_settings.h"

#include "model/kraft.h"
#include "model/static_settings.h"

/* Those that change what happens to a partition or a client when another broker leads or controls. */
const char *const compared_setting_keys[] = {KEY_MIN_ISR,
                                             KEY_BROKER_RETENTION,
                                             KEY_BROKER_RETENTION_BYTES,
                                             KEY_BROKER_CLEANUP_POLICY,
                                             "unclean.leader.election.enable",
                                             "message.max.bytes",
                                             "auto.leader.rebalance.enable",
                                             "auto.create.topics.enable",
                                             "delete.topic.enable",
                                             "default.replication.factor",
                                             "offsets.retention.minutes",
                                             "replica.lag.time.max.ms",
                                             KEY_PROTOCOL_VERSION,
                                             NULL};

/* Kafka shows this version as it was written, and 3.9, 3.9.1 and 3.9-IV0 are one. */
static const char *release_of_protocol(struct arena *arena, const char *version)
{
    size_t length = 0;
    for (int dots = text_starts_with(version, "0.") ? 3 : 2; version[length] && version[length] != '-'; length++)
        if (version[length] == '.' && --dots == 0)
            break;
    return arena_strndup(arena, version, length);
}

struct setting_groups setting_groups_of(struct arena *arena, const struct cluster_view *view, const char *key)
{
    struct setting_groups groups = {0};
    VEC_EACH (broker, &view->brokers) {
        const char *value = effective_setting(arena, &broker->config, key);
        if (!value)
            continue;
        if (text_equal(key, KEY_PROTOCOL_VERSION))
            value = release_of_protocol(arena, value);
        size_t i = 0;
        while (i < groups.count && !text_equal(groups.items[i].value, value))
            i++;
        if (i == groups.count)
            VEC_PUSH(arena, &groups, (struct setting_group){.value = value});
        VEC_PUSH(arena, &groups.items[i].brokers, broker->id);
    }
    return groups;
}

const char *setting_groups_text(const struct inspection *in, const struct setting_groups *groups)
{
    struct text text = {0};
    for (size_t i = 0; i < groups->count && i < MOST_EXAMPLES; i++)
        text_printf(in->arena, &text, "%s%s on %s", i ? "; " : "", text_shortened(in->arena, groups->items[i].value),
                    brokers_named(in, suspects_distinct(in, &groups->items[i].brokers)));
    if (groups->count > MOST_EXAMPLES)
        text_printf(in->arena, &text, "; and %zu more values", groups->count - MOST_EXAMPLES);
    return text_string(&text);
}

/* Higher is safer, and 0 says nothing. A broker cannot go back to an older protocol. */
static int64_t safety_of(const char *key, const char *value)
{
    static const char *const limits[] = {KEY_BROKER_RETENTION, KEY_BROKER_RETENTION_BYTES, "offsets.retention.minutes",
                                         "message.max.bytes"};
    int64_t number;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (text_equal(key, limits[i]) && config_value_number(value, &number))
            return number < 0 ? INT64_MAX : number;
    if (text_equal(key, "unclean.leader.election.enable") || text_equal(key, "delete.topic.enable"))
        return text_equal(value, "false");
    return text_equal(key, KEY_PROTOCOL_VERSION) ? protocol_version_of(value) : 0;
}

const struct setting_group *safest_setting_group(const char *key, const struct setting_groups *groups)
{
    const struct setting_group *safest = NULL;
    VEC_EACH (group, groups)
        if (safety_of(key, group->value) > (safest ? safety_of(key, safest->value) : 0))
            safest = group;
    return safest;
}
