#include "format/znodes/differences.h"

#include "format/json/read.h"
#include "format/znodes/znodes.h"
#include "model/secret.h"

#include <strings.h>

static struct change_details unreadable(struct arena *arena, bool read_before, bool read_after)
{
    struct change_details details = {0};
    VEC_PUSH(arena, &details,
             (struct change_detail){"content", read_before ? "(readable)" : UNREADABLE_CONTENT,
                                    read_after ? "(readable)" : UNREADABLE_CONTENT});
    return details;
}

bool is_credential_key(const char *key)
{
    return strncasecmp(key, "SCRAM-", strlen("SCRAM-")) == 0;
}

/* If either value is a secret, so is the other. */
static void add_entry(struct arena *arena, struct change_details *details, struct change_detail entry)
{
    if (text_equal(entry.before, entry.after))
        return;
    if (is_credential_key(entry.key) || config_shown_value(entry.key, entry.before) != entry.before ||
        config_shown_value(entry.key, entry.after) != entry.after) {
        entry.before = entry.before ? "(hidden)" : NULL;
        entry.after = entry.after ? "(hidden)" : NULL;
    }
    VEC_PUSH(arena, details, entry);
}

struct change_details config_differences(struct arena *arena, const struct znode *before, const struct znode *after)
{
    struct config old = {0}, new = {0};
    struct error ignored;
    bool read_before = decode_config(arena, before, &old, &ignored);
    bool read_after = decode_config(arena, after, &new, &ignored);
    if (!read_before || !read_after)
        return unreadable(arena, read_before, read_after);
    struct change_details details = {0};
    VEC_EACH (entry, &old.entries)
        add_entry(arena, &details, (struct change_detail){entry->key, entry->value, config_get(&new, entry->key)});
    VEC_EACH (entry, &new.entries)
        if (!config_get(&old, entry->key))
            add_entry(arena, &details, (struct change_detail){entry->key, NULL, entry->value});
    VEC_SORT(&details, compare_by_name);
    return details;
}

static bool read_rules(struct arena *arena, const struct znode *node, struct names *rules)
{
    if (node->length == 0)
        return true;
    struct error ignored;
    struct json_document document = {.arena = arena, .err = &ignored};
    struct json root = json_parse(&document, node->data, node->length);
    JSON_EACH (rule, json_get(root, "acls"))
        VEC_PUSH(arena, rules,
                 arena_printf(arena, "%s %s %s from %s", json_as_string(json_get(rule, "permissionType")),
                              json_as_string(json_get(rule, "principal")), json_as_string(json_get(rule, "operation")),
                              json_as_string(json_get(rule, "host"))));
    names_sort_unique(rules);
    return json_ok(root);
}

struct change_details acl_differences(struct arena *arena, const struct znode *before, const struct znode *after)
{
    struct names old = {0}, new = {0};
    bool read_before = read_rules(arena, before, &old), read_after = read_rules(arena, after, &new);
    if (!read_before || !read_after)
        return unreadable(arena, read_before, read_after);
    struct change_details details = {0};
    VEC_EACH (rule, &old)
        if (!names_contain(&new, *rule))
            VEC_PUSH(arena, &details, (struct change_detail){"rule", *rule, NULL});
    VEC_EACH (rule, &new)
        if (!names_contain(&old, *rule))
            VEC_PUSH(arena, &details, (struct change_detail){"rule", NULL, *rule});
    return details;
}

static const char *partition_count(struct arena *arena, const struct znode *node, const struct topic *topic)
{
    return node->status == ZNODE_FOUND ? arena_printf(arena, "%zu", topic->partitions.count) : NULL;
}

struct change_details topic_differences(struct arena *arena, const struct znode *before, const struct znode *after,
                                        bool *moved)
{
    struct topic old = {0}, new = {0};
    struct error ignored;
    bool read_before = decode_topic(arena, before, &old, &ignored);
    bool read_after = after->status != ZNODE_FOUND || decode_topic(arena, after, &new, &ignored);
    *moved = false;
    if (!read_before || !read_after)
        return unreadable(arena, read_before, read_after);
    VEC_EACH (partition, &old.partitions) {
        const struct partition *now = topic_partition(&new, partition->id);
        *moved |= now && !brokers_equal(partition->replicas, now->replicas);
    }
    struct change_details details = {0};
    add_entry(arena, &details,
              (struct change_detail){"partitions", partition_count(arena, before, &old),
                                     partition_count(arena, after, &new)});
    return details;
}
