#include "report/fields.h"

#include <inttypes.h>

const char *number_text(struct arena *arena, int64_t number)
{
    return arena_printf(arena, "%" PRId64, number);
}

const char *counted(struct arena *arena, int64_t count, const char *noun)
{
    return arena_printf(arena, "%" PRId64 " %s%s", count, noun, text_plural((size_t)count));
}

const char *bar_text(struct arena *arena, int64_t amount, int64_t full, int width)
{
    double share = amount >= full ? 1 : (double)amount / (double)full;
    int length = (int)(share * width + 0.5);
    return arena_printf(arena, "%.*s", amount == 0 ? 0 : length ? length : 1, "####################");
}

struct json_writer json_document(FILE *stream)
{
    struct json_writer out = json_to_stream(stream, JSON_ROW_LINES);
    json_begin_object(&out, NULL);
    return out;
}

void json_begin_partition(struct json_writer *out, const char *topic, int32_t partition)
{
    json_begin_object(out, NULL);
    json_put_string(out, "topic", topic);
    json_put_int(out, "partition", partition);
}

void json_put_partitions(struct json_writer *out, const char *key, const struct plan *plan)
{
    json_begin_array(out, key);
    VEC_EACH (move, plan) {
        json_begin_partition(out, move->topic, move->partition);
        json_end_object(out);
    }
    json_end_array(out);
}

void json_put_broker(struct json_writer *out, const char *key, broker_id id)
{
    json_put_known(out, key, id != NO_BROKER, id);
}

void json_put_known(struct json_writer *out, const char *key, bool known, int64_t value)
{
    if (known)
        json_put_int(out, key, value);
    else
        json_put_null(out, key);
}

const char *config_value_text(struct arena *arena, const char *value)
{
    return !value ? "(not set)" : !*value ? "(empty)" : text_shortened(arena, value);
}

void report_line(FILE *stream, struct arena *arena, const char *line)
{
    fprintf(stream, "%s\n", text_printable(arena, line));
}
