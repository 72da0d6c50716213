#include "inventory/checkpoints.h"

#include "auth/files/properties.h"
#include "model/static_settings.h"

#include <ctype.h>

#define BLANKS " \t\r"

enum { MOST_FIELDS = 3 };

struct lines {
    const char *file;
    char *rest; /* NULL after the last */
    size_t number;
    char *fields[MOST_FIELDS];
    struct error *err;
};

static struct lines lines_of(struct arena *arena, const char *file, const struct text *content, struct error *err)
{
    return (struct lines){.file = file, .rest = arena_strndup(arena, text_string(content), content->count), .err = err};
}

static bool bad_line(const struct lines *lines, const char *expected)
{
    return error_set(lines->err, ERR_INPUT, "%s: line %zu: expected %s", lines->file, lines->number, expected);
}

/* False unless the next line has just `count` fields. */
static bool next_line(struct lines *lines, size_t count)
{
    char *line = strsep(&lines->rest, "\n"), *position = NULL;
    lines->number++;
    for (size_t i = 0; line && i < count; i++)
        if (!(lines->fields[i] = strtok_r(i == 0 ? line : NULL, BLANKS, &position)))
            return false;
    return line && !strtok_r(NULL, BLANKS, &position);
}

static bool is_number(const char *text, int64_t least, int64_t most, int64_t *number)
{
    return config_value_number(text, number) && *number >= least && *number <= most;
}

/* A checkpoint begins with its version and the number of its entries. */
static bool read_count(struct lines *lines, int64_t *count)
{
    if (!next_line(lines, 1) || !text_equal(lines->fields[0], "0"))
        return bad_line(lines, "the version, 0");
    return (next_line(lines, 1) && is_number(lines->fields[0], 0, INT32_MAX, count)) ||
           bad_line(lines, "the number of entries");
}

bool parse_offset_checkpoint(struct arena *arena, const char *file, const struct text *content, struct checkpoint *out,
                             struct error *err)
{
    struct lines lines = lines_of(arena, file, content, err);
    struct checkpoint checkpoint = {0};
    int64_t count = 0, partition, offset;
    if (content->count > 0 && !read_count(&lines, &count))
        return false;
    for (; count > 0; count--) {
        if (!next_line(&lines, 3) || !is_number(lines.fields[1], 0, INT32_MAX, &partition) ||
            !is_number(lines.fields[2], NOT_RECORDED, INT64_MAX / 2, &offset))
            return bad_line(&lines, "a topic, a partition and an offset");
        VEC_PUSH(arena, &checkpoint, (struct checkpoint_entry){lines.fields[0], (int32_t)partition, offset});
    }
    VEC_SORT(&checkpoint, move_compare);
    *out = checkpoint;
    return true;
}

bool parse_epoch_checkpoint(struct arena *arena, const char *file, const struct text *content, int64_t *highest,
                            struct error *err)
{
    struct lines lines = lines_of(arena, file, content, err);
    int64_t count = 0, epoch;
    *highest = NOT_RECORDED;
    if (content->count > 0 && !read_count(&lines, &count))
        return false;
    for (; count > 0; count--) {
        if (!next_line(&lines, 2) || !is_number(lines.fields[0], NOT_RECORDED, INT32_MAX, &epoch))
            return bad_line(&lines, "an epoch and an offset");
        *highest = epoch > *highest ? epoch : *highest;
    }
    return true;
}

bool parse_partition_metadata(struct arena *arena, const char *file, const struct text *content, const char **id,
                              struct error *err)
{
    struct lines lines = lines_of(arena, file, content, err);
    *id = NULL;
    if (content->count == 0)
        return true;
    if (!next_line(&lines, 2) || !text_equal(lines.fields[0], "version:") || !text_equal(lines.fields[1], "0"))
        return bad_line(&lines, "\"version: 0\"");
    if (!next_line(&lines, 2) || !text_equal(lines.fields[0], "topic_id:") || !is_topic_id(lines.fields[1]))
        return bad_line(&lines, "\"topic_id:\" and an id");
    *id = lines.fields[1];
    return true;
}

/* Kafka trims what Java leaves at the end of a value. */
static const char *trimmed(struct arena *arena, const char *text)
{
    size_t length = strlen(text += strspn(text, BLANKS));
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return arena_strndup(arena, text, length);
}

static const char *value_of(struct arena *arena, const struct properties *properties, const char *key)
{
    const struct property *property = properties_find(properties, key);
    return property ? trimmed(arena, property->value) : NULL;
}

static bool read_broker_id(struct arena *arena, const char *file, const struct properties *properties, broker_id *id,
                           struct error *err)
{
    const struct property *property = properties_find(properties, "broker.id");
    int64_t number = NO_BROKER;
    if (property && !is_number(trimmed(arena, property->value), NO_BROKER, INT32_MAX, &number)) {
        error_set(err, ERR_INPUT, "%s: line %u: broker.id is not a broker's number", file, property->line);
        return error_hint(err, "correct that line");
    }
    *id = (broker_id)number;
    return true;
}

bool parse_meta_properties(struct arena *arena, const char *file, const struct text *content,
                           struct meta_properties *out, struct error *err)
{
    struct properties properties;
    if (!properties_parse(arena, file, content, &properties, err) ||
        !read_broker_id(arena, file, &properties, &out->broker, err))
        return false;
    if (text_equal(value_of(arena, &properties, "version"), "1")) {
        error_set(err, ERR_INPUT, "%s: it has version 1, so this broker runs on KRaft and not on ZooKeeper", file);
        return error_hint(err, "recover the cluster with Kafka's KRaft tools");
    }
    const char *id = value_of(arena, &properties, "cluster.id");
    out->cluster_id = id && *id ? id : NULL;
    if (out->broker != NO_BROKER)
        return true;
    error_set(err, ERR_INPUT, "%s: no line gives the broker.id", file);
    return error_hint(err, "the broker cannot start with it either; copy it from another of this broker's disks");
}

/* The finest of the three keys counts. NULL if that holds no number, as with a config provider. */
static const char *retention_of(struct arena *arena, const struct properties *properties)
{
    static const char *const keys[] = {KEY_BROKER_RETENTION, "log.retention.minutes", "log.retention.hours"};
    struct config_entry finest = {"log.retention.hours", "168"};
    for (size_t i = COUNT_OF(keys); i-- > 0;)
        if (properties_find(properties, keys[i]))
            finest = (struct config_entry){keys[i], value_of(arena, properties, keys[i])};
    return effective_setting(arena, &(struct config){.entries = {&finest, 1, 1}}, KEY_BROKER_RETENTION);
}

static struct config settings_of(struct arena *arena, const struct properties *properties)
{
    static const struct config_entry defaults[] = {{KEY_BROKER_RETENTION_BYTES, "-1"},
                                                   {KEY_BROKER_CLEANUP_POLICY, "delete"},
                                                   {KEY_HIGHEST_MANUAL_ID, "1000"},
                                                   {KEY_UNCLEAN_ELECTION, NULL}};
    struct config settings = {0};
    config_set(arena, &settings, KEY_BROKER_RETENTION, retention_of(arena, properties));
    for (size_t i = 0; i < COUNT_OF(defaults); i++) {
        const char *value = value_of(arena, properties, defaults[i].key);
        config_set(arena, &settings, defaults[i].key, value ? value : defaults[i].value);
    }
    return settings;
}

bool parse_server_properties(struct arena *arena, const char *file, const struct text *content,
                             struct server_properties *out, struct error *err)
{
    struct properties properties;
    *out = (struct server_properties){0};
    if (!properties_parse(arena, file, content, &properties, err) ||
        !read_broker_id(arena, file, &properties, &out->broker, err))
        return false;
    const char *dirs = value_of(arena, &properties, "log.dirs");
    dirs = dirs ? dirs : value_of(arena, &properties, "log.dir");
    if (!dirs && properties_find(&properties, "zookeeper.connect"))
        dirs = "/tmp/kafka-logs";
    char *rest = arena_strdup(arena, dirs);
    for (const char *dir; (dir = strsep(&rest, ","));)
        if (*(dir = trimmed(arena, dir)))
            VEC_PUSH(arena, &out->log_dirs, dir);
    out->settings = settings_of(arena, &properties);
    if (out->log_dirs.count > 0)
        return true;
    error_set(err, ERR_INPUT, "%s: it has no log.dirs, so it is not a broker's server.properties", file);
    return error_hint(err, "give the file that the broker was started with, or each of its log directories");
}
