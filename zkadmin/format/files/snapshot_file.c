#include "format/files/snapshot_file.h"

#include "base/file.h"
#include "format/files/snapshot_sum.h"
#include "format/json/read.h"
#include "format/json/write.h"
#include "format/text_file.h"

#include <string.h>

#define KEY_FORMAT "zkadmin_snapshot"
#define HINT_DAMAGED "this snapshot is truncated or damaged; use another copy, or an earlier snapshot"

enum { FORMAT_VERSION = 1 };
enum { STAT_VERSION, STAT_CREATED_ZXID, STAT_CHANGED_ZXID, STAT_CREATED_MS, STAT_CHANGED_MS, STAT_COUNT };

bool is_snapshot_text(const struct text *content)
{
    static const char key[] = "\"" KEY_FORMAT "\"";
    for (const char *at = text_string(content); (at = strstr(at, key));) {
        at += strlen(key);
        if (at[strspn(at, " \t\r\n")] == ':') /* else it is a topic of that name */
            return true;
    }
    return false;
}

static struct names take_names(struct arena *arena, struct json array)
{
    struct names names = {0};
    JSON_EACH (name, array)
        VEC_PUSH(arena, &names, json_as_string(name));
    return names;
}

static const struct acl *take_acl(struct arena *arena, struct json array)
{
    struct acl *acl = ARENA_NEW(arena, struct acl, 1);
    JSON_EACH (entry, array) {
        JSON_ONLY_KEYS(entry, "scheme", "id", "permissions");
        struct acl_entry taken = {json_as_string(json_get(entry, "scheme")), json_as_string(json_get(entry, "id")),
                                  json_as_int32(json_get(entry, "permissions"), 0)};
        VEC_PUSH(arena, acl, taken);
    }
    return acl->count ? acl : NULL;
}

static void take_stat(struct json array, struct znode *node)
{
    int64_t numbers[STAT_COUNT] = {0};
    size_t count = 0;
    JSON_EACH (item, array) {
        if (count < STAT_COUNT)
            numbers[count] = count == STAT_VERSION ? json_as_int32(item, INT32_MIN) : json_as_int64(item, 0, INT64_MAX);
        count++;
    }
    if (count != STAT_COUNT)
        json_fail(array, "a stat has %d numbers, and this has %zu", STAT_COUNT, count);
    node->version = (int32_t)numbers[STAT_VERSION];
    node->created_zxid = numbers[STAT_CREATED_ZXID];
    node->changed_zxid = numbers[STAT_CHANGED_ZXID];
    node->created_ms = numbers[STAT_CREATED_MS];
    node->changed_ms = numbers[STAT_CHANGED_MS];
}

static void take_bytes(struct arena *arena, struct json array, struct znode *node)
{
    struct text bytes = {0};
    JSON_EACH (item, array)
        text_append(arena, &bytes, &(char){(char)json_as_int64(item, 0, UINT8_MAX)}, 1);
    node->data = text_string(&bytes);
    node->length = bytes.count;
}

static struct znode take_znode(struct arena *arena, struct json object)
{
    struct znode node = {.path = "", .status = ZNODE_FOUND};
    JSON_EACH_MEMBER (member, object) {
        struct json key = json_key_of(member);
        if (json_is_string(key, "path"))
            node.path = json_as_string(member);
        else if (json_is_string(key, "data"))
            node.data = json_as_bytes(member, &node.length);
        else if (json_is_string(key, "stat"))
            take_stat(member, &node);
        else if (json_is_string(key, "bytes"))
            take_bytes(arena, member, &node);
        else if (json_is_string(key, "ephemeral"))
            node.ephemeral = json_as_bool(member);
        else if (json_is_string(key, "acl"))
            node.acl = take_acl(arena, member);
        else if (json_is_string(key, "denied"))
            node.status = json_as_bool(member) ? ZNODE_DENIED : ZNODE_FOUND;
        else
            json_fail(key, "a znode has no key \"%s\"", json_as_string(key));
    }
    return node.status == ZNODE_DENIED ? (struct znode){.path = node.path, .status = ZNODE_DENIED} : node;
}

static bool is_path(const char *path)
{
    return path[0] == '/' && !strstr(path, "//") && (!path[1] || path[strlen(path) - 1] != '/');
}

static void take_znodes(struct arena *arena, struct json array, struct snapshot *snapshot)
{
    const char *previous = "";
    JSON_EACH (object, array) {
        struct znode node = take_znode(arena, object);
        if (!is_path(node.path))
            json_fail(object, "\"%s\" is not the path of a znode", node.path);
        else if (path_compare(previous, node.path) >= 0)
            json_fail(object, "the znode %s is repeated or out of order", node.path);
        VEC_PUSH(arena, &snapshot->znodes, node);
        previous = node.path;
    }
}

static void check_format(struct json root)
{
    struct json format = json_get(root, KEY_FORMAT);
    int32_t version = json_as_int32(format, 1);
    if (version > FORMAT_VERSION)
        json_hint_fail(format, "use the zkadmin that wrote it, or a later one",
                       "this snapshot has the newer format version %d, and this zkadmin reads version %d", version,
                       FORMAT_VERSION);
    JSON_ONLY_KEYS(root, KEY_FORMAT, "taken_ms", "cluster_id", "unsettled", "moving", "left_out", "znodes", "checksum");
}

static bool check_sum(const struct snapshot *snapshot, const char *recorded, struct error *err)
{
    char computed[CHECKSUM_SIZE];
    snapshot_checksum(snapshot, computed);
    if (strcmp(computed, recorded) == 0)
        return true;
    error_set(err, ERR_INPUT, "%s: altered since it was written: its checksum is %s, but its content gives %s",
              snapshot->file, recorded, computed);
    return error_hint(err, "use another copy, or an earlier snapshot");
}

struct snapshot *parse_snapshot(struct arena *arena, const char *file, const struct text *content, struct error *err)
{
    struct json_document document = {.arena = arena, .err = err, .file = file, .hint = HINT_DAMAGED};
    if (!is_snapshot_text(content)) {
        if (content->count == 0 || json_open(&document, content->items, content->count)) {
            error_set(err, ERR_INPUT, "%s: %s", file, content->count ? "not a snapshot" : "empty, and so no snapshot");
            error_hint(err, "give a whole file as `zkadmin snapshot` wrote it, unpacked if it was compressed");
        }
        return NULL;
    }
    struct json root = json_parse(&document, content->items, content->count);
    check_format(root);

    struct snapshot *snapshot = ARENA_NEW(arena, struct snapshot, 1);
    snapshot->file = file;
    snapshot->taken_ms = json_as_int64(json_get(root, "taken_ms"), 0, INT64_MAX / 2);
    snapshot->cluster_id = json_as_string_or_null(json_get(root, "cluster_id"));
    snapshot->unsettled = json_as_bool(json_get(root, "unsettled"));
    snapshot->moving = take_names(arena, json_get(root, "moving"));
    snapshot->left_out = take_names(arena, json_get(root, "left_out"));
    take_znodes(arena, json_get(root, "znodes"), snapshot);
    const char *checksum = json_as_string(json_get(root, "checksum"));
    return json_ok(root) && check_sum(snapshot, checksum, err) ? snapshot : NULL;
}

struct snapshot *read_snapshot(struct arena *arena, const char *path, struct error *err)
{
    struct arena *scratch = arena_new();
    struct text content;
    struct snapshot *snapshot = NULL;
    if (file_read(scratch, path, SNAPSHOT_FILE_LIMIT, &content, err))
        snapshot = parse_snapshot(arena, file_display_name(path), &content, err);
    arena_free(scratch);
    return snapshot;
}

static void put_data(struct json_writer *out, const struct znode *node)
{
    if (!node->data) {
        json_put_null(out, "data");
    } else if (utf8_is_valid(node->data, node->length)) {
        json_put_bytes(out, "data", node->data, node->length);
    } else {
        json_begin_array(out, "bytes");
        for (size_t i = 0; i < node->length; i++)
            json_put_int(out, NULL, (unsigned char)node->data[i]);
        json_end_array(out);
    }
}

static void put_stat(struct json_writer *out, const struct znode *node)
{
    int64_t numbers[STAT_COUNT] = {node->version, node->created_zxid, node->changed_zxid, node->created_ms,
                                   node->changed_ms};
    json_begin_array(out, "stat");
    for (size_t i = 0; i < STAT_COUNT; i++)
        json_put_int(out, NULL, numbers[i]);
    json_end_array(out);
}

static void put_acl(struct json_writer *out, const struct acl *acl)
{
    json_begin_array(out, "acl");
    VEC_EACH (entry, acl) {
        json_begin_object(out, NULL);
        json_put_string(out, "scheme", entry->scheme);
        json_put_string(out, "id", entry->id);
        json_put_int(out, "permissions", entry->permissions);
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_znode(struct json_writer *out, const struct znode *node)
{
    json_begin_object(out, NULL);
    json_put_string(out, "path", node->path);
    if (node->status == ZNODE_DENIED) {
        json_put_bool(out, "denied", true);
    } else {
        put_data(out, node);
        put_stat(out, node);
        if (node->ephemeral)
            json_put_bool(out, "ephemeral", true);
        if (node->acl)
            put_acl(out, node->acl);
    }
    json_end_object(out);
}

void write_snapshot(FILE *stream, const struct snapshot *snapshot)
{
    struct json_writer out = json_to_stream(stream, JSON_ROW_LINES);
    json_begin_object(&out, NULL);
    json_put_int(&out, KEY_FORMAT, FORMAT_VERSION);
    json_put_int(&out, "taken_ms", snapshot->taken_ms);
    json_put_string(&out, "cluster_id", snapshot->cluster_id);
    json_put_bool(&out, "unsettled", snapshot->unsettled);
    json_put_names(&out, "moving", &snapshot->moving);
    json_put_names(&out, "left_out", &snapshot->left_out);
    json_begin_array(&out, "znodes");
    VEC_EACH (node, &snapshot->znodes)
        put_znode(&out, node);
    json_end_array(&out);
    char checksum[CHECKSUM_SIZE];
    snapshot_checksum(snapshot, checksum);
    json_put_string(&out, "checksum", checksum);
    json_end_object(&out);
}
