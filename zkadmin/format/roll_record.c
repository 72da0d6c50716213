#include "format/roll_record.h"

#include "format/json_read.h"
#include "format/json_write.h"

#define LONGEST_MS (INT64_C(1) << 53)

const char *encode_roll(struct arena *arena, const struct roll *roll)
{
    struct text text = {0};
    struct json_writer out = json_to_text(arena, &text, JSON_ONE_LINE);
    json_begin_object(&out, NULL);
    json_put_int(&out, "version", ROLL_RECORD_VERSION);
    json_put_string(&out, "token", roll->holder.token);
    json_put_string(&out, "user", roll->holder.user);
    json_put_string(&out, "host", roll->holder.host);
    json_put_int(&out, "started_ms", roll->started_ms);
    json_put_int(&out, "updated_ms", roll->updated_ms);
    json_put_bool(&out, "whole_cluster", roll->whole_cluster);
    json_put_brokers(&out, "brokers", roll->brokers);
    json_put_brokers(&out, "done", roll->done);
    if (roll->current.broker != NO_BROKER) {
        json_begin_object(&out, "current");
        json_put_int(&out, "broker", roll->current.broker);
        json_put_int(&out, "registered_zxid", roll->current.registered_zxid);
        json_put_string(&out, "host", roll->current.host);
        json_put_int(&out, "pid", roll->current.pid);
        json_put_bool(&out, "failed", roll->current.failed);
        json_end_object(&out);
    }
    json_end_object(&out);
    return text_string(&text);
}

static struct restart get_restart(struct json object)
{
    struct restart restart = {.broker = NO_BROKER};
    if (!json_is_set(object))
        return restart;
    restart.broker = json_as_int32(json_get(object, "broker"), 0);
    restart.registered_zxid = json_as_int64(json_get(object, "registered_zxid"), INT64_MIN, INT64_MAX);
    restart.host = json_as_string(json_get(object, "host"));
    restart.pid = json_as_int32(json_get(object, "pid"), 0);
    restart.failed = json_as_bool(json_get(object, "failed"));
    return restart;
}

bool decode_roll(struct arena *arena, const struct znode *node, struct roll *roll, struct error *err)
{
    struct json_document document = {.arena = arena, .err = err};
    struct json root = json_parse(&document, node->data, node->length), version = json_get(root, "version");
    if (json_as_int32(version, 1) > ROLL_RECORD_VERSION)
        json_fail(version, "a newer zkadmin wrote it, in format %d", json_as_int32(version, 1));
    *roll = (struct roll){.exists = true, .version = node->version};
    roll->holder.token = json_as_string(json_get(root, "token"));
    roll->holder.user = json_as_string(json_get(root, "user"));
    roll->holder.host = json_as_string(json_get(root, "host"));
    roll->started_ms = json_as_int64(json_get(root, "started_ms"), 0, LONGEST_MS);
    roll->updated_ms = json_as_int64(json_get(root, "updated_ms"), 0, LONGEST_MS);
    roll->whole_cluster = json_as_bool(json_get(root, "whole_cluster"));
    roll->brokers = json_as_brokers(json_get(root, "brokers"));
    roll->done = json_as_brokers(json_get(root, "done"));
    roll->current = get_restart(json_find(root, "current"));
    broker_id current = roll->current.broker;
    if (!brokers_are_legal_replicas(roll->brokers) || !brokers_contain_all(roll->brokers, roll->done) ||
        (current != NO_BROKER && (!brokers_contain(roll->brokers, current) || brokers_contain(roll->done, current))))
        json_fail(root, "its lists of brokers contradict each other");
    return json_ok(root);
}
