#include "format/json_scan.h"
#include "format/utf8.h"

#include <stdio.h>

bool json_ok(struct json value)
{
    return !value.document->failed;
}

PRINTF_LIKE(3, 0) static void fail(struct json value, const char *hint, const char *format, va_list arguments)
{
    struct json_document *document = value.document;
    if (document->failed)
        return;
    document->failed = true;
    char cause[sizeof document->err->message];
    vsnprintf(cause, sizeof cause, format, arguments);
    error_fill(document->err, document->file ? ERR_INPUT : ERR_REFUSED, "%s", cause);
    if (value.at)
        utf8_place_error(document->err, document->file, document->start, value.at);
    else if (document->file)
        error_fill_place(document->err, "%s", document->file);
    if (hint)
        error_fill_hint(document->err, "%s", hint);
}

bool json_fail(struct json value, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail(value, value.document->hint, format, arguments);
    va_end(arguments);
    return false;
}

bool json_hint_fail(struct json value, const char *hint, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fail(value, hint, format, arguments);
    va_end(arguments);
    return false;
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
