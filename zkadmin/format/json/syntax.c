/* One pass that holds a text to RFC 8259, so that the walker can trust it. json-c's strict mode would let NaN, -010
 * and single-quoted keys through. Each function gives the end of what it checked, or NULL after an error. */
#include "format/json/scan.h"
#include "format/text_file.h"

#include <ctype.h>
#include <string.h>

static const char *refuse(struct json_document *document, const char *at, const char *cause)
{
    json_fail((struct json){document, at, NULL}, "not valid JSON: %s", cause);
    return NULL;
}

static const char *unexpected(struct json_document *document, const char *at, const char *wanted)
{
    struct json place = {document, at, NULL};
    uint32_t found = 0;
    if (*at)
        utf8_decode(at, (size_t)(document->end - at), &found);
    if (!found)
        json_fail(place, "not valid JSON: it ends where %s should follow", wanted);
    else if (found == '#' || found == '/')
        refuse(document, at, "comments are not allowed");
    else if (found == '\'')
        refuse(document, at, "only straight double quotes (\") are allowed");
    else if (found > ' ' && found <= '~')
        json_fail(place, "not valid JSON: expected %s, found '%c'", wanted, *at);
    else
        json_fail(place, "not valid JSON: expected %s, found the character U+%04X", wanted, found);
    return NULL;
}

static size_t escape_length(const char *at)
{
    if (at[1] != 'u')
        return at[1] == '"' || (at[1] && strchr("\\/bfnrt", at[1])) ? 2 : 0;
    for (size_t i = 2; i < 6; i++)
        if (!isxdigit((unsigned char)at[i]))
            return 0;
    return 6;
}

static const char *check_string(struct json_document *document, const char *quote)
{
    const char *at = quote + 1;
    while (*at != '"') {
        if ((unsigned char)*at >= ' ' && *at != '\\') {
            at++;
            continue;
        }
        if ((unsigned char)*at < ' ') {
            bool line_ends = !*at || *at == '\n' || *at == '\r';
            return line_ends ? refuse(document, quote, "this string has no closing quote")
                             : refuse(document, at, "a string holds a tab or another control character");
        }
        size_t length = escape_length(at);
        if (!length)
            return refuse(document, at, "a string holds a backslash that escapes nothing");
        at += length;
    }
    return at + 1;
}

static const char *check_digits(struct json_document *document, const char *at)
{
    if (!is_digit(*at))
        return unexpected(document, at, "a digit");
    while (is_digit(*at))
        at++;
    return at;
}

static const char *check_number(struct json_document *document, const char *at)
{
    at += *at == '-';
    if (at[0] == '0' && is_digit(at[1]))
        return refuse(document, at, "a number must not begin with 0");
    at = check_digits(document, at);
    if (at && *at == '.')
        at = check_digits(document, at + 1);
    if (at && (*at == 'e' || *at == 'E'))
        at = check_digits(document, at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

static const char *check_word(struct json_document *document, const char *at)
{
    static const char *const words[] = {"true", "false", "null"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (text_starts_with(at, words[i]))
            return at + strlen(words[i]);
    static const char *const foreign[] = {"NaN", "Infinity", "None", "True", "False", "undefined", "```", "${"};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (text_starts_with(at, foreign[i]))
            json_fail((struct json){document, at, NULL}, "not valid JSON: expected a value, found %s", foreign[i]);
    return unexpected(document, at, "a value");
}

static const char *check_key(struct json_document *document, const char *at)
{
    at = *at == '"' ? check_string(document, at) : unexpected(document, at, "a key in double quotes");
    if (!at)
        return NULL;
    at = json_skip_space(at);
    return *at == ':' ? json_skip_space(at + 1) : unexpected(document, at, "':'");
}

static const char *check_value(struct json_document *document, const char *at, int depth);

static const char *check_element(struct json_document *document, const char *at, bool has_key, int depth)
{
    const char *value = has_key ? check_key(document, at) : at;
    const char *end = value ? check_value(document, value, depth) : NULL;
    if (end && depth == 1 && (!document->bulk_start || end - value > document->bulk_end - document->bulk_start)) {
        document->bulk_start = value;
        document->bulk_end = end;
    }
    return end;
}

static const char *check_container(struct json_document *document, const char *at, int depth)
{
    if (depth > JSON_DEPTH_LIMIT) {
        json_fail((struct json){document, at, NULL}, "nested deeper than the limit of %d levels", JSON_DEPTH_LIMIT);
        return NULL;
    }
    bool is_object = *at == '{';
    char closing = is_object ? '}' : ']';
    at = json_skip_space(at + 1);
    while (*at != closing) {
        if (!(at = check_element(document, at, is_object, depth)))
            return NULL;
        const char *after = json_skip_space(at);
        if (*after == closing)
            return after + 1;
        if (*after != ',')
            return unexpected(document, after, is_object ? "',' or '}'" : "',' or ']'");
        at = json_skip_space(after + 1);
        if (*at == closing)
            return refuse(document, after, "a comma must not follow the last element");
    }
    return at + 1;
}

static const char *check_value(struct json_document *document, const char *at, int depth)
{
    if (*at == '"')
        return check_string(document, at);
    if (*at == '{' || *at == '[')
        return check_container(document, at, depth + 1);
    return *at == '-' || is_digit(*at) ? check_number(document, at) : check_word(document, at);
}

const char *json_open(struct json_document *document, const char *text, size_t length)
{
    document->list_start = NULL;
    document->start = text ? utf8_text_start(document->file, text, length, document->err) : NULL;
    if (text && !document->start) {
        document->failed = true;
    } else if (!text || !*json_skip_space(document->start)) {
        json_fail((struct json){.document = document}, "it is empty");
    } else {
        document->end = text + length;
        return document->start;
    }
    return NULL;
}

struct json json_parse_at(struct json_document *document, const char **cursor)
{
    struct json value = {.document = document};
    if (document->failed || !*cursor)
        return value;
    const char *start = json_skip_space(*cursor), *end = check_value(document, start, 0);
    if (end) {
        value.at = start;
        *cursor = end;
    }
    return value;
}

void json_expect_end(struct json_document *document, const char *cursor)
{
    if (!document->failed && *json_skip_space(cursor))
        unexpected(document, json_skip_space(cursor), "nothing more");
}

struct json json_parse(struct json_document *document, const char *text, size_t length)
{
    const char *cursor = json_open(document, text, length);
    struct json root = json_parse_at(document, &cursor);
    json_expect_end(document, cursor);
    return root;
}
