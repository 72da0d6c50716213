/* A config is small and is rewritten whole, so it is held as a json-c tree, which keeps the order of the keys and,
 * like Kafka, the last of a repeated one. */
#include "format/json/read.h"
#include "format/json/write.h"
#include "format/znodes/znodes.h"

#include <json-c/json.h>

/* The caller releases it. */
static json_object *tree_of(const char *json)
{
    json_tokener *tokener = json_tokener_new_ex(JSON_DEPTH_LIMIT + 1);
    json_object *tree = tokener ? json_tokener_parse_ex(tokener, json, -1) : NULL;
    if (!tree)
        out_of_memory(); /* the syntax was checked */
    json_tokener_free(tokener);
    return tree;
}

static void copy_entries(struct arena *arena, const char *stored, struct config *config)
{
    json_object *tree = tree_of(stored), *entries = json_object_object_get(tree, "config");
    if (entries) {
        struct json_object_iterator at = json_object_iter_begin(entries), end = json_object_iter_end(entries);
        for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at)) {
            const char *key = arena_strdup(arena, json_object_iter_peek_name(&at));
            const char *value = arena_strdup(arena, json_object_get_string(json_object_iter_peek_value(&at)));
            VEC_PUSH(arena, &config->entries, (struct config_entry){key, value});
        }
    }
    json_object_put(tree);
}

/* json-c would cut a key at a NUL, and turn any value into a string. */
static bool has_config_shape(struct json root)
{
    JSON_EACH_MEMBER (member, root)
        json_as_string(json_key_of(member));
    struct json entries = json_find(root, "config");
    if (json_is_set(entries)) {
        JSON_EACH_MEMBER (entry, entries) {
            json_as_string(json_key_of(entry));
            json_as_string(entry);
        }
    }
    return json_ok(root);
}

bool decode_config(struct arena *arena, const struct znode *node, struct config *out, struct error *err)
{
    *out = (struct config){.entity = out->entity,
                           .exists = node->status == ZNODE_FOUND,
                           .version = node->version,
                           .created_zxid = node->created_zxid};
    if (!node->data || node->length == 0)
        return true;
    struct json_document document = {.arena = arena, .err = err};
    struct json root = json_parse(&document, node->data, node->length);
    if (!has_config_shape(root))
        return false;
    out->stored = arena_strdup(arena, root.at);
    struct json entries = json_find(root, "config");
    if (json_is_set(entries) && json_first_member(entries).at) /* most topics have none */
        copy_entries(arena, out->stored, out);
    return true;
}

const char *encode_config(struct arena *arena, const struct config *config)
{
    json_object *tree = tree_of(config->stored ? config->stored : "{}"), *entries = json_object_new_object();
    if (!json_object_object_get_ex(tree, "version", NULL))
        json_object_object_add(tree, "version", json_object_new_int(1));
    VEC_EACH (entry, &config->entries)
        json_object_object_add(entries, entry->key, json_object_new_string(entry->value));
    json_object_object_add(tree, "config", entries);
    const char *json = arena_strdup(arena, json_object_to_json_string_ext(tree, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(tree);
    return json;
}

const char *encode_config_notice(struct arena *arena, const char *entity)
{
    struct text text = {0};
    struct json_writer out = json_to_text(arena, &text, JSON_ONE_LINE);
    json_begin_object(&out, NULL);
    json_put_int(&out, "version", 2);
    json_put_string(&out, "entity_path", entity);
    json_end_object(&out);
    return text.items;
}
