#include "sim_scan.h"

#include <stdlib.h>
#include <string.h>

static const char *past_spaces(const char *at)
{
    while (*at == ' ' || *at == '\n')
        at++;
    return at;
}

static const char *past_string(const char *at)
{
    for (at++; *at != '"'; at++)
        at += *at == '\\';
    return at + 1;
}

const char *scan_first(const char *array)
{
    if (!array || (*array != '[' && *array != '{'))
        return NULL;
    const char *first = past_spaces(array + 1);
    return *first == ']' || *first == '}' ? NULL : first;
}

const char *scan_next(const char *item)
{
    for (int depth = 0; depth >= 0;) {
        if (*item == ',' && depth == 0)
            return past_spaces(item + 1);
        depth += (*item == '[' || *item == '{') - (*item == ']' || *item == '}');
        item = *item == '"' ? past_string(item) : item + 1;
    }
    return NULL;
}

const char *scan_value_of(const char *key)
{
    return past_spaces(strchr(past_string(key), ':') + 1);
}

const char *scan_member(const char *object, const char *key)
{
    SCAN_EACH(member, object)
    if (scan_is(member, key))
        return scan_value_of(member);
    return NULL;
}

bool scan_is(const char *value, const char *text)
{
    if (!value || *value != '"')
        return !text;
    if (!text)
        return false;
    for (value++; *text && *text == *value; value++)
        text++;
    return !*text && *value == '"';
}

const char *scan_string(struct arena *arena, const char *value)
{
    return value && *value == '"' ? arena_strndup(arena, value + 1, (size_t)(past_string(value) - value - 2)) : NULL;
}

int64_t scan_number(const char *value, int64_t usual)
{
    return value && *value != 'n' ? strtoll(value + (*value == '"'), NULL, 10) : usual;
}
