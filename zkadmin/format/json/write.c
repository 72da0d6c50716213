#include "format/json/write.h"

#include "base/utf8.h"

#include <json-c/json_object.h>
#include <string.h>

struct json_writer json_to_stream(FILE *stream, int lined_depth)
{
    return (struct json_writer){.stream = stream, .lined_depth = lined_depth};
}

struct json_writer json_to_text(struct arena *arena, struct text *text, int lined_depth)
{
    return (struct json_writer){.arena = arena, .text = text, .lined_depth = lined_depth};
}

static inline void emit(struct json_writer *out, const char *bytes, size_t length)
{
    if (out->stream && length == 1)
        putc_unlocked(*bytes, out->stream);
    else if (out->stream)
        fwrite_unlocked(bytes, 1, length, out->stream);
    else
        text_append(out->arena, out->text, bytes, length);
}

static void emit_text(struct json_writer *out, const char *text)
{
    emit(out, text, strlen(text));
}

/* json-c passes on every byte from 0x7f up as it is. */
static void emit_harmless(struct json_writer *out, const char *json, size_t length)
{
    size_t emitted = 0;
    for (size_t at = 0, taken; at < length; at += taken) {
        uint32_t c = (unsigned char)json[at];
        taken = c < 0x80 ? 1 : utf8_decode(json + at, length - at, &c);
        if (taken && !character_steers_terminal(c))
            continue;
        char escape[sizeof "\\uffffffff"];
        snprintf(escape, sizeof escape, "\\u%04x", taken ? c : 0xfffd);
        emit(out, json + emitted, at - emitted);
        emit_text(out, escape);
        taken += !taken;
        emitted = at + taken;
    }
    emit(out, json + emitted, length - emitted);
}

/* Releases the object. */
static void emit_object(struct json_writer *out, json_object *object)
{
    size_t length = 0;
    const char *json =
        object ? json_object_to_json_string_length(object, JSON_C_TO_STRING_NOSLASHESCAPE, &length) : NULL;
    if (!json)
        out_of_memory();
    emit_harmless(out, json, length);
    json_object_put(object);
}

/* Printable ASCII needs only a backslash before two characters. All else is left to json-c. */
static void emit_string(struct json_writer *out, const char *bytes, size_t length)
{
    char piece[256], *end = piece;
    bool is_unusual = false;
    for (size_t i = 0; i < length; i++)
        is_unusual |= (unsigned char)(bytes[i] - ' ') > '~' - ' ';
    if (is_unusual) {
        emit_object(out, json_object_new_string_len(bytes, (int)length));
        return;
    }
    *end++ = '"';
    for (size_t i = 0; i < length; i++) {
        if (end > piece + sizeof piece - sizeof "\\\"") {
            emit(out, piece, (size_t)(end - piece));
            end = piece;
        }
        if (bytes[i] == '"' || bytes[i] == '\\')
            *end++ = '\\';
        *end++ = bytes[i];
    }
    *end++ = '"';
    emit(out, piece, (size_t)(end - piece));
}

static void emit_int(struct json_writer *out, int64_t value)
{
    char digits[NUMBER_TEXT_SIZE];
    emit(out, digits, (size_t)(text_write_number(digits, value) - digits));
}

static bool is_lined(const struct json_writer *out)
{
    return out->depth > 0 && out->depth <= out->lined_depth;
}

static void start_line(struct json_writer *out, int indent)
{
    emit(out, "\n", 1);
    for (int i = 0; i < indent; i++)
        emit(out, "  ", 2);
}

static void start_element(struct json_writer *out, const char *key)
{
    if (out->needs_comma)
        emit(out, ",", 1);
    out->needs_comma = true;
    if (is_lined(out))
        start_line(out, out->depth);
    if (key) {
        emit_string(out, key, strlen(key));
        emit(out, ": ", is_lined(out) ? 2 : 1);
    }
}

static void begin(struct json_writer *out, const char *key, const char *bracket)
{
    start_element(out, key);
    emit(out, bracket, 1);
    out->depth++;
    out->needs_comma = false;
}

static void end(struct json_writer *out, const char *bracket)
{
    if (out->needs_comma && is_lined(out))
        start_line(out, out->depth - 1);
    emit(out, bracket, 1);
    out->needs_comma = --out->depth > 0;
    if (out->depth == 0 && out->stream)
        emit(out, "\n", 1);
}

void json_begin_object(struct json_writer *out, const char *key)
{
    begin(out, key, "{");
}

void json_end_object(struct json_writer *out)
{
    end(out, "}");
}

void json_begin_array(struct json_writer *out, const char *key)
{
    begin(out, key, "[");
}

void json_end_array(struct json_writer *out)
{
    end(out, "]");
}

void json_put_null(struct json_writer *out, const char *key)
{
    start_element(out, key);
    emit_text(out, "null");
}

void json_put_bool(struct json_writer *out, const char *key, bool value)
{
    start_element(out, key);
    emit_text(out, value ? "true" : "false");
}

void json_put_int(struct json_writer *out, const char *key, int64_t value)
{
    start_element(out, key);
    emit_int(out, value);
}

void json_put_string(struct json_writer *out, const char *key, const char *value)
{
    json_put_bytes(out, key, value, value ? strlen(value) : 0);
}

void json_put_bytes(struct json_writer *out, const char *key, const char *bytes, size_t length)
{
    start_element(out, key);
    if (bytes)
        emit_string(out, bytes, length);
    else
        emit_text(out, "null");
}

void json_put_brokers(struct json_writer *out, const char *key, struct broker_list list)
{
    start_element(out, key);
    emit(out, "[", 1);
    for (size_t i = 0; i < list.count; i++) {
        if (i > 0)
            emit(out, ",", 1);
        emit_int(out, list.items[i]);
    }
    emit(out, "]", 1);
}

void json_put_names(struct json_writer *out, const char *key, const struct names *names)
{
    json_begin_array(out, key);
    VEC_EACH (name, names)
        json_put_string(out, NULL, *name);
    json_end_array(out);
}
