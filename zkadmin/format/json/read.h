/* Reading JSON in place. A json-c tree of a million rows takes 1.4 GB, and it hides repeated keys, clamped numbers
 * and where a value stood. So a value here is a position in the text, and is decoded only when it is asked for.
 *
 * The first error is kept, with its line and column. After it every getter gives zero, "" or nothing, and every loop
 * ends, so a reader is straight-line code that asks json_ok once. The text must outlive the values. */
#pragma once
#include "base/error.h"
#include "base/text.h"
#include "model/brokers.h"

enum {
    JSON_FILE_LIMIT = 500 * 1000 * 1000, /* for file_read */
    JSON_DEPTH_LIMIT = 32,
    JSON_BROKERS_LIMIT = 1000, /* in one list */
};

/* The caller sets the first five fields and leaves the rest zero. */
struct json_document {
    struct arena *arena; /* for strings and lists; may be NULL if none is taken */
    struct error *err;
    const char *file;    /* for messages; NULL for a znode, whose errors name only the cause */
    const char *hint;    /* the way out of any error; may be NULL */
    bool quoted_numbers; /* "5" counts as 5 */

    bool failed;
    const char *start, *end;
    const char *bulk_start, *bulk_end; /* the root's largest member, so that passing it costs nothing */
    const char *list_start, *list_end; /* likewise the last long array that was passed, deeper down */
};

struct json {
    struct json_document *document;
    const char *at;   /* NULL if the value is absent */
    const char *name; /* the opening quote of its key, or of its array's key; may be NULL */
};

enum json_kind { JSON_ABSENT, JSON_NULL, JSON_BOOLEAN, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT };

/* Checks the syntax of the whole text and gives its root. text[length] must be NUL. A NULL text is an error. */
struct json json_parse(struct json_document *document, const char *text, size_t length);
/* The same in two steps, for JSON amid other text. json_open checks the encoding and gives the start of the text,
 * past a byte-order mark, or NULL; json_parse_at takes one value and moves `cursor` past it. */
const char *json_open(struct json_document *document, const char *text, size_t length);
struct json json_parse_at(struct json_document *document, const char **cursor);

bool json_ok(struct json value); /* no error so far in its document */
/* An error of the caller's own, at this value. Gives false. Only the first error counts. */
bool json_fail(struct json value, const char *format, ...) PRINTF_LIKE(2, 3);
bool json_hint_fail(struct json value, const char *hint, const char *format, ...) PRINTF_LIKE(3, 4);

enum json_kind json_kind_of(struct json value);
bool json_is_set(struct json value);     /* neither absent nor null */
const char *json_end(struct json value); /* just past its text, which starts at value.at */

/* Of a repeated key the last counts, as in Kafka. An absent object has no keys. */
struct json json_get(struct json object, const char *key);  /* an error if it is missing */
struct json json_find(struct json object, const char *key); /* absent if it is missing */
/* As json_find for each of the keys, which end with NULL, in one pass. The first `required` are as with json_get. */
void json_find_each(struct json object, const char *const *keys, size_t required, struct json *values);
/* For users' files: refuses a repeated key, and any but these (at most 64), naming the nearest. */
#define JSON_ONLY_KEYS(object, ...) json_only_keys((object), (const char *const[]){__VA_ARGS__, NULL})
bool json_only_keys(struct json object, const char *const *keys);
/* The same, and finds the value of each key on the way: for an object that comes a million times. */
void json_pick(struct json object, const char *const *keys, struct json *values);

/* Loops take no memory. They do not run for an absent value; null is an error. */
#define JSON_EACH(item, array) for (struct json item = json_first_item(array); item.at; item = json_next_item(item))
#define JSON_EACH_MEMBER(member, object)                                                                               \
    for (struct json member = json_first_member(object); member.at; member = json_next_member(member))
struct json json_first_item(struct json array);
struct json json_next_item(struct json item);
struct json json_first_member(struct json object);
struct json json_next_member(struct json member);
struct json json_key_of(struct json member); /* as a string value */

/* A value of another type, or out of range, is an error. An absent one gives zero, "" or nothing, with no error. */
bool json_as_bool(struct json value);
int64_t json_as_int64(struct json value, int64_t least, int64_t most);
int32_t json_as_int32(struct json value, int32_t least);      /* up to INT32_MAX */
double json_as_real(struct json value, int64_t most);         /* from 0; it may have a fraction and an exponent */
int32_t json_key_as_index(struct json member);                /* {"12": ...} */
const char *json_as_string(struct json value);                /* never NULL; a NUL within is an error */
const char *json_as_string_or_null(struct json value);        /* NULL for null and for an absent value */
const char *json_as_bytes(struct json value, size_t *length); /* may hold NULs; NULL as above */
bool json_is_string(struct json value, const char *text);     /* takes no memory and raises no error */
size_t json_as_choice(struct json value, const char *const *names, size_t count);
struct broker_list json_as_brokers(struct json value); /* any 32-bit ids from 0 up, as written */
