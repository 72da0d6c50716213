/* From a position in the text to a C value. */
#include "format/json/scan.h"

#include <inttypes.h>
#include <json-c/json_object.h>
#include <json-c/json_tokener.h>
#include <string.h>

bool json_as_bool(struct json value)
{
    return json_expect(value, JSON_BOOLEAN, "true or false") && *value.at == 't';
}

/* Read from the digits, because json-c clamps what does not fit. */
static int64_t whole_number(struct json value, int64_t least, int64_t most)
{
    bool quoted = *value.at == '"', negative = value.at[quoted] == '-', overflows = false;
    const char *first = value.at + quoted + negative, *at = first;
    int64_t number = 0;
    for (; is_digit(*at); at++) {
        overflows |= __builtin_mul_overflow(number, 10, &number);
        overflows |= __builtin_add_overflow(number, negative ? '0' - *at : *at - '0', &number);
    }
    char excerpt[JSON_EXCERPT_SIZE];
    if (at == first || (quoted ? *at != '"' : *at == '.' || *at == 'e' || *at == 'E'))
        json_fail(value, "%s is not written as a whole number", json_excerpt(value, excerpt));
    else if (overflows || number < least || number > most)
        json_fail(value, "%s is out of range: it must be from %" PRId64 " to %" PRId64, json_excerpt(value, excerpt),
                  least, most);
    return json_ok(value) ? number : 0;
}

/* The end of a number from 0 that has few enough digits for 32 bits, no fraction and no exponent; else NULL. */
static inline const char *take_small_number(const char *at, int32_t *number)
{
    enum { SAFE_DIGITS = 9 };
    const char *first = at;
    for (*number = 0; is_digit(*at) && at < first + SAFE_DIGITS; at++)
        *number = *number * 10 + (*at - '0');
    return at == first || is_digit(*at) || *at == '.' || *at == 'e' || *at == 'E' ? NULL : at;
}

int64_t json_as_int64(struct json value, int64_t least, int64_t most)
{
    int32_t small;
    if (value.at && !value.document->failed && take_small_number(value.at, &small) && small >= least && small <= most)
        return small;
    bool quoted = value.document->quoted_numbers && json_kind_of(value) == JSON_STRING;
    return quoted || json_expect(value, JSON_NUMBER, "a number") ? whole_number(value, least, most) : 0;
}

int32_t json_as_int32(struct json value, int32_t least)
{
    return (int32_t)json_as_int64(value, least, INT32_MAX);
}

double json_as_real(struct json value, int64_t most)
{
    bool quoted = value.document->quoted_numbers && json_kind_of(value) == JSON_STRING;
    if (!quoted && !json_expect(value, JSON_NUMBER, "a number"))
        return 0;
    char *end, excerpt[JSON_EXCERPT_SIZE];
    double number = strtod(value.at + quoted, &end);
    if (end == value.at + quoted || (quoted && *end != '"') || !(number >= 0 && number <= (double)most))
        json_fail(value, "%s is not a number from 0 to %" PRId64, json_excerpt(value, excerpt), most);
    return json_ok(value) ? number : 0;
}

int32_t json_key_as_index(struct json member)
{
    return member.name ? (int32_t)whole_number(json_key_of(member), 0, INT32_MAX) : 0;
}

/* A znode's JSON inside a string is full of \", for which json-c is slow. NULL if there is another kind of escape. */
static const char *without_escapes_of_quotes(struct json string, size_t *length)
{
    const char *end = json_end(string) - 1;
    char *bytes = arena_alloc(string.document->arena, (size_t)(end - string.at), 1), *to = bytes;
    for (const char *at = string.at + 1; at < end; *to++ = *at++)
        if (*at == '\\' && *++at != '"')
            return NULL;
    *length = (size_t)(to - bytes);
    return bytes;
}

const char *json_as_bytes(struct json value, size_t *length)
{
    *length = 0;
    if (!json_is_set(value) || !json_expect(value, JSON_STRING, "a string"))
        return NULL;
    const char *first = value.at + 1;
    *length = strcspn(first, "\"\\");
    if (first[*length] == '"')
        return arena_strndup(value.document->arena, first, *length);
    const char *bytes = without_escapes_of_quotes(value, length);
    if (bytes)
        return bytes;
    json_object *object = json_unescape(value);
    *length = (size_t)json_object_get_string_len(object);
    bytes = arena_strndup(value.document->arena, json_object_get_string(object), *length);
    json_object_put(object);
    return bytes;
}

const char *json_as_string_or_null(struct json value)
{
    size_t length;
    const char *text = json_as_bytes(value, &length);
    if (text && strlen(text) != length)
        json_fail(value, "this string holds a NUL character");
    return json_ok(value) ? text : NULL;
}

const char *json_as_string(struct json value)
{
    const char *text = json_expect(value, JSON_STRING, "a string") ? json_as_string_or_null(value) : NULL;
    return text ? text : "";
}

size_t json_as_choice(struct json value, const char *const *names, size_t count)
{
    if (!json_expect(value, JSON_STRING, "a string"))
        return 0;
    for (size_t i = 0; i < count; i++)
        if (names[i] && json_is_string(value, names[i]))
            return i;
    char excerpt[JSON_EXCERPT_SIZE];
    json_fail(value, "unknown value %s", json_excerpt(value, excerpt));
    return 0;
}

/* How many ids there are in a list that needs no second look, as nearly all are; else 0. */
static size_t take_plain_ids(struct json list, broker_id ids[static JSON_BROKERS_LIMIT])
{
    if (!list.at || *list.at != '[' || list.document->failed)
        return 0;
    size_t count = 0;
    for (const char *at = list.at; *at != ']'; at = json_skip_space(at))
        if (count == JSON_BROKERS_LIMIT || !(at = take_small_number(json_skip_space(at + 1), &ids[count++])))
            return 0;
    return count;
}

struct broker_list json_as_brokers(struct json value)
{
    broker_id ids[JSON_BROKERS_LIMIT];
    size_t count = take_plain_ids(value, ids);
    if (count > 0)
        return brokers_copy(value.document->arena, (struct broker_list){ids, count});
    JSON_EACH (item, value) {
        if (count == JSON_BROKERS_LIMIT)
            json_fail(value, "this list is longer than the limit of %d brokers", JSON_BROKERS_LIMIT);
        else
            ids[count++] = json_as_int32(item, 0);
    }
    if (count == 0 || !json_ok(value))
        return (struct broker_list){0};
    return brokers_copy(value.document->arena, (struct broker_list){ids, count});
}
