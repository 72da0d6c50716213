#include "format/moves_json.h"

#include "format/json_scan.h"

struct move *moves_read_row(struct json row, enum move_fields fields, struct plan *plan)
{
    /* Neighbours share one copy of their topic's name. */
    struct json topic = json_get(row, "topic");
    const char *previous = plan->count ? plan->items[plan->count - 1].topic : "";
    struct move move = {.topic = json_is_string(topic, previous) ? previous : json_as_string(topic)};
    move.partition = json_as_int32(json_get(row, "partition"), 0);
    if (fields != MOVE_NAME_ONLY)
        move.target = json_as_brokers(json_get(row, "replicas"));
    if (fields == MOVE_WITH_LOG_DIRS) {
        struct json directories = json_find(row, "log_dirs");
        if (json_is_set(directories))
            JSON_EACH (directory, directories)
                if (!json_is_string(directory, "any") && json_expect(directory, JSON_STRING, "a string"))
                    move.names_log_dir = true;
    }
    VEC_PUSH(row.document->arena, plan, move);
    return &plan->items[plan->count - 1];
}

static void write_row(struct json_writer *out, const struct move *move, enum move_fields fields)
{
    json_begin_object(out, NULL);
    json_put_string(out, "topic", move->topic);
    json_put_int(out, "partition", move->partition);
    if (fields != MOVE_NAME_ONLY)
        json_put_brokers(out, "replicas", move->target);
    if (fields == MOVE_WITH_LOG_DIRS) {
        json_begin_array(out, "log_dirs");
        for (size_t i = 0; i < move->target.count; i++)
            json_put_string(out, NULL, "any");
        json_end_array(out);
    }
    json_end_object(out);
}

void moves_write(struct json_writer *out, const struct plan *plan, enum move_fields fields)
{
    json_begin_object(out, NULL);
    json_put_int(out, "version", 1);
    json_begin_array(out, "partitions");
    VEC_EACH (move, plan)
        write_row(out, move, fields);
    json_end_array(out);
    json_end_object(out);
}
