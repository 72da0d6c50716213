#include "format/znodes/kraft.h"

#include "format/json/read.h"

struct migration_znode decode_migration(const struct znode *node)
{
    if (node->status != ZNODE_FOUND)
        return (struct migration_znode){0};
    struct error ignored = {0};
    struct json_document document = {.err = &ignored};
    struct json root = json_parse(&document, node->data, node->length);
    int64_t offset = json_as_int64(json_get(root, "kraft_metadata_offset"), INT64_MIN, INT64_MAX);
    return (struct migration_znode){.exists = true, .garbled = !json_ok(root), .copied = offset > 0};
}

struct names decode_listener_names(struct arena *arena, const char *registration)
{
    struct error ignored = {0};
    struct json_document document = {.arena = arena, .err = &ignored};
    struct json root = json_parse(&document, registration, registration ? strlen(registration) : 0);
    struct names names = {0};
    JSON_EACH (endpoint, json_find(root, "endpoints")) {
        const char *text = json_as_string(endpoint);
        VEC_PUSH(arena, &names, arena_strndup(arena, text, strcspn(text, ":")));
    }
    names_sort_unique(&names);
    return json_ok(root) ? names : (struct names){0};
}
