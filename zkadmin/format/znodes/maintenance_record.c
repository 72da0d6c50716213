#include "format/znodes/maintenance_record.h"

#include "format/json/read.h"
#include "format/json/write.h"

#define LONGEST_MS (INT64_C(1) << 53)

const char *encode_maintenance(struct arena *arena, const struct maintenance *maintenance)
{
    struct text text = {0};
    struct json_writer out = json_to_text(arena, &text, JSON_ONE_LINE);
    json_begin_object(&out, NULL);
    json_put_int(&out, "version", MAINTENANCE_RECORD_VERSION);
    json_begin_array(&out, "brokers");
    VEC_EACH (entry, maintenance) {
        json_begin_object(&out, NULL);
        json_put_int(&out, "broker", entry->broker);
        json_put_string(&out, "state", maintenance_kind_names[entry->kind]);
        json_put_string(&out, "run", entry->cause.run);
        json_put_string(&out, "by", entry->cause.by);
        json_put_string(&out, "reason", entry->cause.reason);
        json_put_int(&out, "since_ms", entry->cause.at_ms);
        json_put_string(&out, "released_by", entry->released_by);
        json_put_string(&out, "renewed_by", entry->renewed_by);
        json_end_object(&out);
    }
    json_end_array(&out);
    json_end_object(&out);
    return text_string(&text);
}

bool decode_maintenance(struct arena *arena, const struct znode *node, struct maintenance *maintenance,
                        struct error *err)
{
    struct json_document document = {.arena = arena, .err = err};
    struct json root = json_parse(&document, node->data, node->length), version = json_get(root, "version");
    if (json_as_int32(version, 1) > MAINTENANCE_RECORD_VERSION)
        json_fail(version, "a newer zkadmin wrote it, in format %d", json_as_int32(version, 1));
    *maintenance = (struct maintenance){.exists = true, .version = node->version};
    JSON_EACH (item, json_get(root, "brokers")) {
        struct maintenance_entry entry = {.broker = json_as_int32(json_get(item, "broker"), 0)};
        entry.kind = json_as_choice(json_get(item, "state"), maintenance_kind_names, COUNT_OF(maintenance_kind_names));
        entry.cause.run = json_as_string_or_null(json_find(item, "run"));
        entry.cause.by = json_as_string(json_get(item, "by"));
        entry.cause.reason = json_as_string_or_null(json_find(item, "reason"));
        entry.cause.at_ms = json_as_int64(json_get(item, "since_ms"), 0, LONGEST_MS);
        entry.released_by = json_as_string_or_null(json_find(item, "released_by"));
        entry.renewed_by = json_as_string_or_null(json_find(item, "renewed_by"));
        VEC_PUSH(arena, maintenance, entry);
    }
    maintenance_sort(maintenance);
    return json_ok(root);
}
