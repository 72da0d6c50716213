#include "format/json/moves.h"

#include "format/json/scan.h"

/* A broker knows its directories only as Java spells them: no slash is doubled, and none comes last. A broker on
 * Windows begins with a drive. */
static const char *read_path(struct json value)
{
    char *path = arena_strdup(value.document->arena, json_as_string(value)), *end = path;
    if (path[0] != '/' && !(path[0] && path[1] == ':'))
        json_hint_fail(value, "write the path as it is in the broker's log.dirs; `zkadmin describe` shows them",
                       "this log directory is neither \"any\" nor an absolute path");
    for (const char *at = path; *at; at++)
        if (*at != '/' || (at[1] != '/' && (at[1] || end == path)))
            *end++ = *at;
    *end = '\0';
    return path;
}

static void read_log_dirs(struct json list, struct move *move)
{
    size_t count = 0;
    bool names_any = false;
    if (!json_is_set(list))
        return;
    JSON_EACH (value, list) {
        size_t position = count++;
        if (json_is_string(value, "any") || !json_expect(value, JSON_STRING, "a string"))
            continue;
        names_any = true;
        if (position < move->target.count)
            dirs_add(list.document->arena, &move->dirs, move->target.items[position], read_path(value));
    }
    if (names_any && count != move->target.count)
        json_hint_fail(list, "give each replica a directory or \"any\", in the order of \"replicas\"",
                       "\"log_dirs\" has %zu entr%s for %zu replica%s", count, count == 1 ? "y" : "ies",
                       move->target.count, text_plural(move->target.count));
}

struct move *moves_read_row(struct json row, enum move_fields fields, struct plan *plan)
{
    static const char *const keys[] = {"topic", "partition", "replicas", "log_dirs", NULL};
    enum { TOPIC, PARTITION, REPLICAS, LOG_DIRS, KEY_COUNT };
    struct json values[KEY_COUNT];
    json_find_each(row, keys, fields == MOVE_NAME_ONLY ? REPLICAS : LOG_DIRS, values);
    /* Neighbours share one copy of their topic's name. */
    const char *previous = plan->count ? plan->items[plan->count - 1].topic : "";
    struct move move = {.topic = json_is_string(values[TOPIC], previous) ? previous : json_as_string(values[TOPIC])};
    move.partition = json_as_int32(values[PARTITION], 0);
    if (fields != MOVE_NAME_ONLY)
        move.target = json_as_brokers(values[REPLICAS]);
    if (fields == MOVE_WITH_LOG_DIRS)
        read_log_dirs(values[LOG_DIRS], &move);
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
        VEC_EACH (id, &move->target) {
            const char *path = dirs_path(move->dirs, *id);
            json_put_string(out, NULL, path ? path : "any");
        }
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
