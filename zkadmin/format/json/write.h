/* Writing JSON as it is produced. Whatever the strings hold, the output is valid JSON and UTF-8 and is harmless on a
 * terminal: control characters are escaped, and a byte that is not UTF-8 becomes U+FFFD. */
#pragma once
#include "base/text.h"
#include "model/brokers.h"

#include <stdio.h>

struct json_writer {
    FILE *stream; /* its owner checks it for errors */
    struct arena *arena;
    struct text *text;
    int lined_depth, depth;
    bool needs_comma;
};

/* Containers down to `lined_depth` have a line for each element: 0 gives one line, 2 a line for each row of an array
 * in the root object. On a stream, closing the root adds a newline. */
enum { JSON_ONE_LINE = 0, JSON_ROW_LINES = 2, JSON_ALL_LINES = 100 };
struct json_writer json_to_stream(FILE *stream, int lined_depth);
struct json_writer json_to_text(struct arena *arena, struct text *text, int lined_depth); /* appends */

/* `key` is NULL at the root and in an array. */
void json_begin_object(struct json_writer *out, const char *key);
void json_end_object(struct json_writer *out);
void json_begin_array(struct json_writer *out, const char *key);
void json_end_array(struct json_writer *out);

void json_put_null(struct json_writer *out, const char *key);
void json_put_bool(struct json_writer *out, const char *key, bool value);
void json_put_int(struct json_writer *out, const char *key, int64_t value);
void json_put_string(struct json_writer *out, const char *key, const char *value); /* NULL gives null */
/* NULs are kept. It reads back byte for byte if utf8_is_valid (format/text_file.h). */
void json_put_bytes(struct json_writer *out, const char *key, const char *bytes, size_t length);
void json_put_brokers(struct json_writer *out, const char *key, struct broker_list list); /* on one line */
void json_put_names(struct json_writer *out, const char *key, const struct names *names);
