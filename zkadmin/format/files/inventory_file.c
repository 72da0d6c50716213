#include "format/files/inventory_file.h"

#include "base/file.h"
#include "format/json/read.h"
#include "format/json/write.h"
#include "format/values/values.h"

#include <dirent.h>
#include <sys/stat.h>
#include <zlib.h>

#define KEY_FORMAT "zkadmin_inventory"
#define HINT_DAMAGED "this inventory is truncated or damaged; copy it again, or run `zkadmin inventory` again"

enum { FORMAT_VERSION = 1, CHECKSUM_LENGTH = 8 };

#define NUMBER(field, most)                                                                                            \
    {                                                                                                                  \
#field, offsetof(struct replica_log, field), most                                                              \
    }

/* One that is not recorded is left out of the file. */
static const struct {
    const char *key;
    size_t offset;
    int64_t most;
} numbers[] = {
    NUMBER(bytes, INT64_MAX),          NUMBER(segments, INT32_MAX),           NUMBER(start_offset, INT64_MAX / 2),
    NUMBER(end_offset, INT64_MAX / 2), NUMBER(high_watermark, INT64_MAX / 2), NUMBER(last_epoch, INT32_MAX),
    NUMBER(highest_epoch, INT32_MAX),  NUMBER(first_ms, INT64_MAX / 2),       NUMBER(last_ms, INT64_MAX / 2),
    NUMBER(written_ms, INT64_MAX / 2), NUMBER(topic_id_ms, INT64_MAX / 2),    NUMBER(oldest_segment_ms, INT64_MAX / 2),
    NUMBER(trailing_zeros, INT32_MAX), NUMBER(created_ms, INT64_MAX / 2),
};

static void put_log(struct json_writer *out, const struct replica_log *log, size_t dir)
{
    json_begin_object(out, NULL);
    json_put_string(out, "topic", log->topic);
    json_put_int(out, "partition", log->partition);
    json_put_int(out, "dir", (int64_t)dir);
    if (log->topic_id)
        json_put_string(out, "topic_id", log->topic_id);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        int64_t number = *(const int64_t *)((const char *)log + numbers[i].offset);
        if (number != NOT_RECORDED)
            json_put_int(out, numbers[i].key, number);
    }
    if (log->unassigned)
        json_put_bool(out, "unassigned", true);
    if (log->compacted)
        json_put_bool(out, "compacted", true);
    if (log->unreadable)
        json_put_string(out, "unreadable", log->unreadable);
    json_end_object(out);
}

static void put_settings(struct json_writer *out, const struct config *settings)
{
    json_begin_array(out, "settings");
    VEC_EACH (entry, &settings->entries) {
        json_begin_object(out, NULL);
        json_put_string(out, "key", entry->key);
        json_put_string(out, "value", entry->value);
        json_end_object(out);
    }
    json_end_array(out);
}

/* All but the checksum; the root stays open. */
static void put_inventory(struct json_writer *out, const struct inventory *inventory)
{
    json_begin_object(out, NULL);
    json_put_int(out, KEY_FORMAT, FORMAT_VERSION);
    json_put_int(out, "broker", inventory->broker);
    json_put_string(out, "cluster_id", inventory->cluster_id);
    json_put_string(out, "host", inventory->host);
    json_put_int(out, "taken_ms", inventory->taken_ms);
    json_put_bool(out, "running", inventory->running);
    json_put_bool(out, "from_properties", inventory->from_properties);
    json_put_int(out, "highest_producer_id", inventory->highest_producer_id);
    put_settings(out, &inventory->settings);
    json_put_names(out, "warnings", &inventory->warnings);
    json_begin_array(out, "dirs");
    VEC_EACH (dir, &inventory->dirs) {
        json_begin_object(out, NULL);
        json_put_string(out, "path", dir->path);
        json_put_string(out, "unreadable", dir->unreadable);
        json_end_object(out);
    }
    json_end_array(out);
    json_begin_array(out, "replicas");
    VEC_EACH (dir, &inventory->dirs)
        VEC_EACH (log, &dir->logs)
            put_log(out, log, (size_t)(dir - inventory->dirs.items));
    json_end_array(out);
}

/* Over the values as we would write them, so that a file which was only reformatted stays good. */
static void checksum_of(const struct inventory *inventory, char hex[CHECKSUM_LENGTH + 1])
{
    struct arena *scratch = arena_new();
    struct text text = {0};
    struct json_writer out = json_to_text(scratch, &text, JSON_ONE_LINE);
    put_inventory(&out, inventory);
    json_end_object(&out);
    snprintf(hex, CHECKSUM_LENGTH + 1, "%08lx", crc32_z(0, (const Bytef *)text.items, text.count));
    arena_free(scratch);
}

void write_inventory(FILE *stream, const struct inventory *inventory)
{
    char checksum[CHECKSUM_LENGTH + 1];
    checksum_of(inventory, checksum);
    struct json_writer out = json_to_stream(stream, JSON_ROW_LINES);
    put_inventory(&out, inventory);
    json_put_string(&out, "checksum", checksum);
    json_end_object(&out);
}

static void take_log(struct arena *arena, struct json row, struct inventory *inventory)
{
    struct replica_log log = {.topic = json_as_string(json_get(row, "topic")), .broker = inventory->broker};
    log.partition = json_as_int32(json_get(row, "partition"), 0);
    log.topic_id = json_as_string_or_null(json_find(row, "topic_id"));
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct json value = json_find(row, numbers[i].key);
        *(int64_t *)((char *)&log + numbers[i].offset) =
            value.at ? json_as_int64(value, 0, numbers[i].most) : NOT_RECORDED;
    }
    log.unassigned = json_as_bool(json_find(row, "unassigned"));
    log.compacted = json_as_bool(json_find(row, "compacted"));
    log.unreadable = json_as_string_or_null(json_find(row, "unreadable"));
    size_t dir = (size_t)json_as_int32(json_get(row, "dir"), 0);
    if (!is_topic_name(log.topic) || (log.topic_id && !is_topic_id(log.topic_id)))
        json_fail(row, "this replica has a topic name or id that Kafka does not allow");
    else if (dir >= inventory->dirs.count)
        json_fail(row, "this replica is in a directory that is not listed");
    else
        VEC_PUSH(arena, &inventory->dirs.items[dir].logs, log);
}

static void check_format(struct json root)
{
    struct json format = json_get(root, KEY_FORMAT);
    int32_t version = json_as_int32(format, 1);
    if (version > FORMAT_VERSION)
        json_hint_fail(format, "use the zkadmin that wrote it, or a later one",
                       "this inventory has the newer format version %d, and this zkadmin reads version %d", version,
                       FORMAT_VERSION);
    JSON_ONLY_KEYS(root, KEY_FORMAT, "broker", "cluster_id", "host", "taken_ms", "running", "from_properties",
                   "highest_producer_id", "settings", "warnings", "dirs", "replicas", "checksum");
}

static struct inventory take_inventory(struct arena *arena, const char *file, struct json root)
{
    check_format(root);
    struct inventory inventory = {.file = file, .broker = json_as_int32(json_get(root, "broker"), 0)};
    inventory.cluster_id = json_as_string_or_null(json_get(root, "cluster_id"));
    inventory.host = json_as_string(json_get(root, "host"));
    inventory.taken_ms = json_as_int64(json_get(root, "taken_ms"), 0, INT64_MAX / 2);
    inventory.running = json_as_bool(json_get(root, "running"));
    inventory.from_properties = json_as_bool(json_get(root, "from_properties"));
    inventory.highest_producer_id = json_as_int64(json_get(root, "highest_producer_id"), NOT_RECORDED, INT64_MAX / 4);
    JSON_EACH (row, json_get(root, "settings")) {
        const char *key = json_as_string(json_get(row, "key")), *value = json_as_string(json_get(row, "value"));
        VEC_PUSH(arena, &inventory.settings.entries, (struct config_entry){key, value});
    }
    JSON_EACH (warning, json_get(root, "warnings"))
        VEC_PUSH(arena, &inventory.warnings, json_as_string(warning));
    JSON_EACH (row, json_get(root, "dirs")) {
        struct inventory_dir dir = {.path = json_as_string(json_get(row, "path"))};
        dir.unreadable = json_as_string_or_null(json_get(row, "unreadable"));
        VEC_PUSH(arena, &inventory.dirs, dir);
    }
    JSON_EACH (row, json_get(root, "replicas"))
        take_log(arena, row, &inventory);

    struct json recorded = json_get(root, "checksum");
    char computed[CHECKSUM_LENGTH + 1];
    checksum_of(&inventory, computed);
    if (!json_is_string(recorded, computed))
        json_fail(recorded, "altered since it was written: its content gives the checksum %s", computed);
    return inventory;
}

static bool is_inventory_text(const struct text *content)
{
    static const char key[] = "\"" KEY_FORMAT "\"";
    const char *at = memmem(text_string(content), content->count, key, strlen(key));
    return at && at[strlen(key) + strspn(at + strlen(key), " \t\r\n")] == ':';
}

/* The next line that begins with a brace, or NULL. */
static const char *next_document(const char *at)
{
    while (at && *(at += strspn(at, " \t\r\n")) != '{')
        at = strchr(at, '\n');
    return at;
}

bool parse_inventories(struct arena *arena, const char *file, const struct text *content, struct inventories *out,
                       struct error *err)
{
    struct json_document document = {.arena = arena, .err = err, .file = file, .hint = HINT_DAMAGED};
    const char *cursor = json_open(&document, text_string(content), content->count);
    if (!cursor)
        return false;
    if (!is_inventory_text(content) || !next_document(cursor)) {
        error_set(err, ERR_INPUT, "%s: %s", file, content->count ? "not an inventory" : "empty, and so no inventory");
        return error_hint(err, "give a whole file as `zkadmin inventory` wrote it, unpacked if it was compressed");
    }
    while (!document.failed && (cursor = next_document(cursor)))
        VEC_PUSH(arena, out, take_inventory(arena, file, json_parse_at(&document, &cursor)));
    return !document.failed;
}

/* With `passed_over`, a file may be something else. */
static bool read_file(struct arena *arena, const char *path, struct inventories *out, struct names *passed_over,
                      struct error *err)
{
    struct arena *scratch = arena_new();
    struct text content;
    bool ok = file_read(scratch, path, JSON_FILE_LIMIT, &content, err);
    if (ok && passed_over && !is_inventory_text(&content))
        VEC_PUSH(arena, passed_over, path);
    else if (ok)
        ok = parse_inventories(arena, file_display_name(path), &content, out, err);
    arena_free(scratch);
    return ok;
}

bool read_inventories(struct arena *arena, const char *path, struct inventories *out, struct names *passed_over,
                      struct error *err)
{
    DIR *folder = text_equal(path, "-") ? NULL : opendir(path);
    if (!folder)
        return read_file(arena, path, out, NULL, err);
    struct names files = {0};
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (entry->d_name[0] != '.' && fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
            S_ISREG(status.st_mode))
            VEC_PUSH(arena, &files, arena_printf(arena, "%s%s%s", path, slash, entry->d_name));
    }
    closedir(folder);
    names_sort_unique(&files);
    size_t before = out->count;
    VEC_EACH (file, &files)
        if (!read_file(arena, *file, out, passed_over, err))
            return false;
    if (out->count > before)
        return true;
    error_set(err, ERR_INPUT, "%s: this folder holds no inventory", path);
    return error_hint(err, "run `zkadmin inventory` on each broker's host, and copy the files there");
}
