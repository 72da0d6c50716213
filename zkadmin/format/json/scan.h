/* What the parts of the JSON reader share. */
#pragma once
#include "format/json/read.h"

enum { JSON_EXCERPT_SIZE = 80 };

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline const char *json_skip_space(const char *at)
{
    while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')
        at++;
    return at;
}

/* The start of a value's text, for a message. */
const char *json_excerpt(struct json value, char excerpt[JSON_EXCERPT_SIZE]);
/* Whether the value is there and of this kind. One of another kind is an error, which calls it `wanted`. */
bool json_expect(struct json value, enum json_kind kind, const char *wanted);
/* Anything but white space from `cursor` on is an error. */
void json_expect_end(struct json_document *document, const char *cursor);
struct json_object *json_unescape(struct json string); /* the caller releases it */
