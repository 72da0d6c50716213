/* Moving about in a text whose syntax has been checked. */
#include "base/utf8.h"
#include "format/json/scan.h"
#include "format/values/spelling.h"

#include <json-c/json_object.h>
#include <json-c/json_tokener.h>
#include <stdio.h>
#include <string.h>

enum { LONG_LIST = 4096 }; /* bytes. A shorter one is quick to pass again, and must not displace a long one */

enum json_kind json_kind_of(struct json value)
{
    if (!value.at || value.document->failed)
        return JSON_ABSENT;
    switch (*value.at) {
    case '{':
        return JSON_OBJECT;
    case '[':
        return JSON_ARRAY;
    case '"':
        return JSON_STRING;
    case 'n':
        return JSON_NULL;
    case 't':
    case 'f':
        return JSON_BOOLEAN;
    default:
        return JSON_NUMBER;
    }
}

bool json_is_set(struct json value)
{
    enum json_kind kind = json_kind_of(value);
    return kind != JSON_ABSENT && kind != JSON_NULL;
}

static inline const char *string_end(const char *quote)
{
    for (const char *at = quote + 1;; at++) {
        if (*at == '"')
            return at + 1;
        if (__builtin_expect(*at == '\\', 0))
            at++;
    }
}

/* A reader passes a long list once for each container around it, so the innermost one is remembered. */
static const char *container_end(struct json_document *document, const char *at)
{
    const char *list = NULL;
    for (int depth = 0;; at++) {
        if (*at == '"') {
            at = string_end(at) - 1;
            continue;
        }
        if (*at == '[' && at == document->list_start) {
            at = document->list_end - 1;
            list = NULL;
            depth++;
        }
        if (*at == '{' || *at == '[') {
            list = *at == '[' ? at : list;
            depth++;
        } else if (*at == '}' || *at == ']') {
            if (*at == ']' && list && at - list > LONG_LIST) {
                document->list_start = list;
                document->list_end = at + 1;
            }
            list = *at == ']' ? NULL : list;
            if (--depth == 0)
                return at + 1;
        }
    }
}

static inline const char *value_end(struct json_document *document, const char *at)
{
    if (at == document->bulk_start)
        return document->bulk_end;
    if (*at == '"')
        return string_end(at);
    if (*at == '{' || *at == '[')
        return container_end(document, at);
    while (*at > ' ' && *at != ',' && *at != '}' && *at != ']')
        at++;
    return at;
}

const char *json_end(struct json value)
{
    return value_end(value.document, value.at);
}

/* `before` is at the bracket or comma before an element, or at the closing bracket. */
static inline const char *element_after(const char *before)
{
    if (*before == '}' || *before == ']')
        return NULL;
    const char *at = json_skip_space(before + 1);
    return *at == '}' || *at == ']' ? NULL : at;
}

static inline const char *next_element(struct json_document *document, const char *value)
{
    return document->failed ? NULL : element_after(json_skip_space(value_end(document, value)));
}

struct json json_first_item(struct json array)
{
    array.at = json_expect(array, JSON_ARRAY, "an array") ? element_after(array.at) : NULL;
    return array;
}

struct json json_next_item(struct json item)
{
    item.at = next_element(item.document, item.at);
    return item;
}

static inline struct json member_at(struct json_document *document, const char *key)
{
    return (struct json){document, key ? json_skip_space(json_skip_space(string_end(key)) + 1) : NULL, key};
}

struct json json_first_member(struct json object)
{
    return member_at(object.document, json_expect(object, JSON_OBJECT, "an object") ? element_after(object.at) : NULL);
}

struct json json_next_member(struct json member)
{
    return member_at(member.document, next_element(member.document, member.at));
}

struct json json_key_of(struct json member)
{
    return (struct json){member.document, member.name, NULL};
}

static inline bool is_key(struct json member, const char *key)
{
    const char *at = member.name + 1, *rest = key;
    while (*rest && *at == *rest && *at != '"' && *at != '\\')
        at++, rest++;
    return *at == '\\' ? json_is_string(json_key_of(member), key) : *at == '"' && !*rest;
}

/* Readers spend most of their time here, so the steps of the loop are inline. */
void json_find_each(struct json object, const char *const *keys, size_t required, struct json *values)
{
    struct json_document *document = object.document;
    for (size_t i = 0; keys[i]; i++)
        values[i] = (struct json){.document = document};
    for (struct json member = json_first_member(object); member.at;
         member = member_at(document, next_element(document, member.at))) {
        size_t i = 0;
        while (keys[i] && !is_key(member, keys[i]))
            i++;
        if (keys[i])
            values[i] = member;
    }
    for (size_t i = 0; object.at && i < required && keys[i]; i++)
        if (!values[i].at)
            json_fail(object, "the key \"%s\" is missing", keys[i]);
}

struct json json_find(struct json object, const char *key)
{
    struct json found;
    json_find_each(object, (const char *const[]){key, NULL}, 0, &found);
    return found;
}

struct json json_get(struct json object, const char *key)
{
    struct json found;
    json_find_each(object, (const char *const[]){key, NULL}, 1, &found);
    return found;
}

static bool refuse_unknown_key(struct json key, const char *const *keys)
{
    char shown[JSON_EXCERPT_SIZE], word[JSON_EXCERPT_SIZE], hint[sizeof key.document->err->hint];
    json_excerpt(key, shown);
    snprintf(word, sizeof word, "%.*s", (int)strlen(shown) - 2, shown + 1);
    size_t count = 0, used = 0;
    for (; keys[count] && used < sizeof hint; count++)
        used += (size_t)snprintf(hint + used, sizeof hint - used, "%s \"%s\"", count ? "," : "the keys here are",
                                 keys[count]);
    const char *nearest = nearest_word(word, keys, count);
    if (nearest)
        snprintf(hint, sizeof hint, "did you mean \"%s\"?", nearest);
    return json_hint_fail(key, hint, "unknown key %s", shown);
}

static bool pick_members(struct json object, const char *const *keys, struct json *values)
{
    uint64_t seen = 0;
    JSON_EACH_MEMBER (member, object) {
        struct json key = json_key_of(member);
        size_t i = 0;
        while (keys[i] && !is_key(member, keys[i]))
            i++;
        if (!keys[i])
            return refuse_unknown_key(key, keys);
        if (seen & UINT64_C(1) << i)
            return json_hint_fail(key, "remove the one that is not meant", "the key \"%s\" is given twice", keys[i]);
        seen |= UINT64_C(1) << i;
        if (values)
            values[i] = member;
    }
    return json_ok(object);
}

bool json_only_keys(struct json object, const char *const *keys)
{
    return pick_members(object, keys, NULL);
}

void json_pick(struct json object, const char *const *keys, struct json *values)
{
    for (size_t i = 0; keys[i]; i++)
        values[i] = (struct json){.document = object.document};
    pick_members(object, keys, values);
}

const char *json_excerpt(struct json value, char excerpt[JSON_EXCERPT_SIZE])
{
    size_t length = (size_t)(json_end(value) - value.at), room = JSON_EXCERPT_SIZE - sizeof "...";
    size_t shown = length > room ? utf8_valid_length(value.at, room) : length;
    snprintf(excerpt, JSON_EXCERPT_SIZE, "%.*s%s", (int)shown, value.at, shown < length ? "..." : "");
    return excerpt;
}

bool json_expect(struct json value, enum json_kind kind, const char *wanted)
{
    enum json_kind found = json_kind_of(value);
    if (found == kind || found == JSON_ABSENT)
        return found == kind;
    /* A string where an object belongs may be anything, even a secret. */
    char excerpt[JSON_EXCERPT_SIZE], name[JSON_EXCERPT_SIZE];
    const char *shown = found == JSON_OBJECT                          ? "an object"
                        : found == JSON_ARRAY                         ? "an array"
                        : found == JSON_STRING && kind == JSON_OBJECT ? "a string"
                                                                      : json_excerpt(value, excerpt);
    if (!value.name)
        return json_fail(value, "expected %s, found %s", wanted, shown);
    return json_fail(value, "expected %s in %s, found %s", wanted, json_excerpt(json_key_of(value), name), shown);
}

/* The caller releases it. */
json_object *json_unescape(struct json string)
{
    json_tokener *tokener = json_tokener_new_ex(1);
    json_object *object =
        tokener ? json_tokener_parse_ex(tokener, string.at, (int)(json_end(string) - string.at)) : NULL;
    if (tokener)
        json_tokener_free(tokener);
    if (!object)
        json_fail(string, "this string cannot be decoded");
    return object;
}

bool json_is_string(struct json value, const char *text)
{
    if (!value.at || *value.at != '"' || value.document->failed)
        return false;
    const char *at = value.at + 1, *rest = text;
    for (; *at != '\\'; at++, rest++) {
        if (*at == '"')
            return !*rest;
        if (*at != *rest)
            return false;
    }
    json_object *object = json_unescape(value);
    bool equal =
        (size_t)json_object_get_string_len(object) == strlen(text) && text_equal(json_object_get_string(object), text);
    json_object_put(object);
    return equal;
}
