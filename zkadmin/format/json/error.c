#include "format/json/scan.h"
#include "format/text_file.h"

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
