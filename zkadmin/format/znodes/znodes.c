#include "format/znodes/znodes.h"

#include "format/json/moves.h"

#include <string.h>

static const char *broker_address(struct arena *arena, struct json broker)
{
    struct json endpoints = json_find(broker, "endpoints"), host = json_find(broker, "host");
    const char *first = json_is_set(endpoints) ? json_as_string(json_first_item(endpoints)) : "";
    const char *separator = strstr(first, "://");
    if (separator)
        return separator + strlen("://");
    if (!json_is_set(host))
        return NULL;
    return arena_printf(arena, "%s:%d", json_as_string(host), json_as_int32(json_get(broker, "port"), -1));
}

bool decode_broker(struct arena *arena, const struct znode *node, struct broker *out, struct error *err)
{
    struct json_document document = {.arena = arena, .err = err};
    struct json root = json_parse(&document, node->data, node->length);
    const char *rack = json_as_string_or_null(json_find(root, "rack"));
    out->rack = rack && *rack ? rack : NULL;
    out->address = broker_address(arena, root);
    out->stored = node->data ? arena_strndup(arena, node->data, node->length) : NULL;
    out->format = json_as_int32(json_find(root, "version"), 0);
    return json_ok(root);
}

static void read_partitions(struct arena *arena, struct json assignment, struct topic *topic)
{
    size_t count = 0;
    JSON_EACH_MEMBER (member, assignment)
        count++;
    struct partition *partitions = ARENA_NEW(arena, struct partition, count);
    topic->partitions.items = partitions;
    topic->partitions.count = topic->partitions.capacity = count;
    JSON_EACH_MEMBER (member, assignment) {
        partitions->id = json_key_as_index(member);
        partitions->replicas = json_as_brokers(member);
        partitions++;
    }
    topic_sort(topic);
    for (size_t i = 1; i < count; i++)
        if (topic->partitions.items[i].id == topic->partitions.items[i - 1].id)
            json_fail(assignment, "partition %d is listed twice", topic->partitions.items[i].id);
}

static void read_marks(struct json marks, bool adding, struct topic *topic)
{
    if (!json_is_set(marks))
        return;
    topic->marks_moves = true;
    JSON_EACH_MEMBER (member, marks) {
        struct partition *partition = topic_partition(topic, json_key_as_index(member));
        if (partition)
            *(adding ? &partition->adding : &partition->removing) = json_as_brokers(member);
    }
}

bool decode_topic(struct arena *arena, const struct znode *node, struct topic *out, struct error *err)
{
    struct json_document document = {.arena = arena, .err = err};
    struct json root = json_parse(&document, node->data, node->length);
    static const char *const keys[] = {"partitions", "topic_id", "adding_replicas", "removing_replicas", NULL};
    enum { PARTITIONS, TOPIC_ID, ADDING, REMOVING, KEY_COUNT };
    struct json values[KEY_COUNT];
    json_find_each(root, keys, 1, values);
    out->id = json_as_string_or_null(values[TOPIC_ID]);
    out->marks_moves = false;
    read_partitions(arena, values[PARTITIONS], out);
    read_marks(values[ADDING], true, out);
    read_marks(values[REMOVING], false, out);
    return json_ok(root);
}

bool decode_state(struct arena *arena, const struct znode *node, struct partition_state *out, struct error *err)
{
    struct json_document document = {.arena = arena, .err = err};
    struct json root = json_parse(&document, node->data, node->length);
    static const char *const keys[] = {"leader", "leader_epoch", "controller_epoch", "isr", NULL};
    enum { LEADER, LEADER_EPOCH, CONTROLLER_EPOCH, ISR, KEY_COUNT };
    struct json values[KEY_COUNT];
    json_find_each(root, keys, KEY_COUNT, values);
    /* Kafka also knows -2, for the leader of a topic that is being deleted. */
    broker_id leader = json_as_int32(values[LEADER], -2);
    out->leader = leader < 0 ? NO_BROKER : leader;
    out->leader_epoch = json_as_int32(values[LEADER_EPOCH], -1);
    out->controller_epoch = json_as_int32(values[CONTROLLER_EPOCH], -1);
    out->isr = json_as_brokers(values[ISR]);
    out->changed_ms = node->changed_ms;
    out->version = node->version;
    return json_ok(root);
}

bool state_traps_controller(const struct znode *node)
{
    struct error ignored;
    struct json_document document = {.err = &ignored};
    return node->length == 0 || json_ok(json_parse(&document, node->data, node->length));
}

bool decode_controller(const struct znode *node, struct controller *out, struct error *err)
{
    struct json_document document = {.err = err};
    struct json root = json_parse(&document, node->data, node->length);
    struct json kraft_epoch = json_find(root, "kraftControllerEpoch");
    out->id = json_as_int32(json_get(root, "brokerid"), NO_BROKER);
    out->kraft = json_is_set(kraft_epoch) && json_as_int32(kraft_epoch, INT32_MIN) >= 0;
    out->since_3_4 = json_is_set(kraft_epoch);
    out->elected_zxid = node->created_zxid;
    out->version = node->version;
    return json_ok(root);
}

bool decode_controller_epoch(const struct znode *node, int32_t *out, struct error *err)
{
    struct json_document document = {.err = err};
    struct json root = json_parse(&document, node->data, node->length);
    *out = json_as_int32(root, 0);
    return json_ok(root);
}

bool decode_cluster_id(struct arena *arena, const struct znode *node, const char **out, struct error *err)
{
    struct json_document document = {.arena = arena, .err = err};
    struct json root = json_parse(&document, node->data, node->length);
    const char *id = json_as_string(json_get(root, "id"));
    *out = json_ok(root) ? id : NULL;
    return json_ok(root);
}

static bool decode_moves(struct arena *arena, const struct znode *node, enum move_fields fields, struct plan *out,
                         struct error *err)
{
    struct json_document document = {.arena = arena, .err = err};
    struct json root = json_parse(&document, node->data, node->length);
    struct plan plan = {0};
    JSON_EACH (row, json_get(root, "partitions"))
        moves_read_row(row, fields, &plan);
    plan_sort(&plan);
    *out = json_ok(root) ? plan : (struct plan){0};
    return json_ok(root);
}

bool decode_reassignment(struct arena *arena, const struct znode *node, struct plan *out, struct error *err)
{
    return decode_moves(arena, node, MOVE_WITH_REPLICAS, out, err);
}

bool decode_election(struct arena *arena, const struct znode *node, struct plan *out, struct error *err)
{
    return decode_moves(arena, node, MOVE_NAME_ONLY, out, err);
}

bool reassignment_has_log_dirs(const struct znode *node)
{
    struct error ignored;
    struct json_document document = {.err = &ignored};
    JSON_EACH (row, json_get(json_parse(&document, node->data, node->length), "partitions"))
        if (json_find(row, "log_dirs").at)
            return true;
    return false;
}

static const char *encode_moves(struct arena *arena, const struct plan *plan, enum move_fields fields)
{
    struct text text = {0};
    struct json_writer out = json_to_text(arena, &text, JSON_ONE_LINE);
    moves_write(&out, plan, fields);
    return text.items;
}

const char *encode_reassignment(struct arena *arena, const struct plan *plan)
{
    return encode_moves(arena, plan, MOVE_WITH_REPLICAS);
}

const char *encode_election(struct arena *arena, const struct plan *plan)
{
    return encode_moves(arena, plan, MOVE_NAME_ONLY);
}

const char *encode_topic(struct arena *arena, const struct topic *topic)
{
    struct text text = {0};
    struct json_writer out = json_to_text(arena, &text, JSON_ONE_LINE);
    int version = topic->id ? 3 : topic->marks_moves ? 2 : 1;
    json_begin_object(&out, NULL);
    json_put_int(&out, "version", version);
    if (topic->id)
        json_put_string(&out, "topic_id", topic->id);
    json_begin_object(&out, "partitions");
    VEC_EACH (partition, &topic->partitions)
        json_put_brokers(&out, arena_printf(arena, "%d", partition->id), partition->replicas);
    json_end_object(&out);
    for (int marks = 0; version > 1 && marks < 2; marks++) {
        json_begin_object(&out, marks == 0 ? "adding_replicas" : "removing_replicas");
        json_end_object(&out);
    }
    json_end_object(&out);
    return text.items;
}

const char *encode_cluster_id(struct arena *arena, const char *id)
{
    struct text text = {0};
    struct json_writer out = json_to_text(arena, &text, JSON_ONE_LINE);
    json_begin_object(&out, NULL);
    json_put_string(&out, "version", "1");
    json_put_string(&out, "id", id);
    json_end_object(&out);
    return text.items;
}
