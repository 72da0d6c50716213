#include "format/files/sizes_file.h"

#include "format/files/transcript.h"
#include "format/json/write.h"
#include "format/values/values.h"
#include "model/file_systems.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

/* Of all entries together: 100 PB. Sums over replicas and brokers then fit in 64 bits. */
#define TOTAL_LIMIT INT64_C(100000000000000000)
#define SPACE_LIMIT (INT64_C(1) << 53)
#define ORIGIN_LIMIT INT64_C(100000000000000) /* in ms, over 3,000 years */
#define STORAGE_ERROR "org.apache.kafka.common.errors.KafkaStorageException"

enum { DIRS_LIMIT = 1000 }; /* of one broker */

enum { KAFKAS_VERSION = 1, VERSION_WITH_ORIGIN = 2 };

static const char *const bytes_out_names[] = {
    [BYTES_OUT_UNTOLD] = "none", [BYTES_OUT_GROUPS] = "groups", [BYTES_OUT_MONITORING] = "traffic"};

struct reading {
    struct arena *arena;
    struct sizes *sizes;
    struct cluster_view *view;
    const char *last_topic; /* replicas of one topic tend to stand together, and share its name */
    int64_t total;
    struct arena *scratch;
    uint32_t *slots; /* a hash table of places in `sizes`, counted from 1: each partition comes once for each replica */
    size_t slot_count;
};

static const char *keep_topic(struct reading *reading, const char *text, size_t length)
{
    const char *last = reading->last_topic;
    if (!last || strncmp(last, text, length) != 0 || last[length] != '\0')
        reading->last_topic = arena_strndup(reading->arena, text, length);
    return reading->last_topic;
}

static uint32_t *find_slot(const struct reading *reading, const char *topic, size_t length, int32_t partition)
{
    uint64_t hash = crc32_z((uint32_t)partition, (const Bytef *)topic, length) * UINT64_C(0x9E3779B97F4A7C15) >> 32;
    for (;; hash++) {
        uint32_t *slot = &reading->slots[hash & (reading->slot_count - 1)];
        const struct partition_size *size = *slot ? &reading->sizes->items[*slot - 1] : NULL;
        if (!size || (size->partition == partition && strncmp(size->topic, topic, length) == 0 && !size->topic[length]))
            return slot;
    }
}

static uint32_t *find_or_make_slot(struct reading *reading, const char *topic, size_t length, int32_t partition)
{
    if (reading->sizes->count >= reading->slot_count / 2) {
        reading->slot_count = reading->slot_count ? 4 * reading->slot_count : 256;
        reading->slots = ARENA_NEW(reading->scratch, uint32_t, reading->slot_count);
        uint32_t place = 0;
        VEC_EACH (size, reading->sizes)
            *find_slot(reading, size->topic, strlen(size->topic), size->partition) = ++place;
    }
    return find_slot(reading, topic, length, partition);
}

static int64_t read_rate(struct json rate, bool *is_known)
{
    if (!json_is_set(rate))
        return 0;
    *is_known = true;
    return llround(json_as_real(rate, RATE_LIMIT));
}

/* `broker` is NULL if the file does not say where the replica lies. */
static void read_replica(struct reading *reading, struct json replica, struct broker_view *broker, int32_t dir)
{
    enum { NAME, BYTES, LAG, FUTURE, BYTES_IN, BYTES_OUT, KEYS };
    static const char *const keys[KEYS + 1] = {"partition", "size",          "offsetLag",
                                               "isFuture",  "bytesInPerSec", "bytesOutPerSec"};
    struct json values[KEYS];
    json_pick(replica, keys, values);
    struct json name = values[NAME].at ? values[NAME] : json_get(replica, keys[NAME]);
    struct json bytes = values[BYTES].at ? values[BYTES] : json_get(replica, keys[BYTES]);
    struct partition_size size = {.bytes = json_as_int64(bytes, 0, TOTAL_LIMIT)};
    /* The topic's own name may hold dashes and digits. */
    const char *text = json_as_string(name), *dash = strrchr(text, '-');
    struct error unused;
    if (!dash || dash == text || !parse_count(dash + 1, 0, INT32_MAX, &size.partition, &unused)) {
        json_fail(name, "\"%s\" is not a partition such as foo-0", text);
        return;
    }
    reading->total += size.bytes;
    if (reading->total > TOTAL_LIMIT)
        json_fail(bytes, "the sizes add up to more than the limit of 100 PB");
    size_t length = (size_t)(dash - text);
    uint32_t *slot = find_or_make_slot(reading, text, length, size.partition);
    size.topic = *slot ? reading->sizes->items[*slot - 1].topic : keep_topic(reading, text, length);
    size.bytes_in = read_rate(values[BYTES_IN], &reading->sizes->has_bytes_in);
    size.bytes_out = read_rate(values[BYTES_OUT], &reading->sizes->has_bytes_out);
    size.lacks_bytes_in = !json_is_set(values[BYTES_IN]);
    size.lacks_bytes_out = !json_is_set(values[BYTES_OUT]);
    /* A future replica is a copy in the making, on another disk of the same broker. */
    bool future = json_as_bool(values[FUTURE]);
    if (!future && *slot) {
        size_raise_to(&reading->sizes->items[*slot - 1], &size);
    } else if (!future) {
        VEC_PUSH(reading->arena, reading->sizes, size);
        *slot = (uint32_t)reading->sizes->count;
    }
    if (broker)
        VEC_PUSH(reading->arena, &broker->replicas,
                 (struct replica_view){size.topic, size.partition, dir, future, .bytes = size.bytes,
                                       .start_offset = OFFSET_UNKNOWN, .end_offset = OFFSET_UNKNOWN});
}

/* Reports that were appended to one file may name a broker again. */
static struct broker_view *find_or_add_broker(struct reading *reading, struct json id)
{
    struct broker_view added = {
        .id = json_as_int32(id, 0), .answer.status = ANSWER_OK, .log_dirs_answer.status = ANSWER_OK, .latency_ms = -1};
    VEC_EACH (broker, &reading->view->brokers)
        if (broker->id == added.id)
            return broker;
    if (reading->view->brokers.count == BROKER_LIST_LIMIT)
        json_fail(id, "there are more brokers than the limit of %d", BROKER_LIST_LIMIT);
    VEC_PUSH(reading->arena, &reading->view->brokers, added);
    return &reading->view->brokers.items[reading->view->brokers.count - 1];
}

static int32_t find_or_add_dir(struct arena *arena, struct broker_view *broker, struct json name)
{
    const char *path = json_as_string(name);
    VEC_EACH (dir, &broker->dirs)
        if (text_equal(dir->path, path))
            return (int32_t)(dir - broker->dirs.items);
    if (broker->dirs.count == DIRS_LIMIT)
        json_fail(name, "broker %d has more log directories than the limit of %d", broker->id, DIRS_LIMIT);
    VEC_PUSH(arena, &broker->dirs, (struct log_dir){.path = arena_strdup(arena, path)});
    return (int32_t)broker->dirs.count - 1;
}

/* Some file systems, such as Amazon's EFS, claim to hold 8 EB. */
static int64_t read_space(struct json bytes)
{
    int64_t space = json_is_set(bytes) ? json_as_int64(bytes, SIZE_UNKNOWN, INT64_MAX) : SIZE_UNKNOWN;
    return space > SPACE_LIMIT ? SIZE_UNKNOWN : space;
}

static void read_directory(struct reading *reading, struct json directory, struct broker_view *broker)
{
    JSON_ONLY_KEYS(directory, "logDir", "error", "partitions", "totalBytes", "usableBytes");
    const char *failure = json_as_string_or_null(json_find(directory, "error"));
    bool failed = failure && *failure;
    struct json path = json_find(directory, "logDir");
    int32_t index = broker && json_is_set(path) ? find_or_add_dir(reading->arena, broker, path) : -1;
    if (index >= 0) {
        struct log_dir *dir = &broker->dirs.items[index];
        dir->failed = failed;
        dir->total_bytes = read_space(json_find(directory, "totalBytes"));
        dir->usable_bytes = read_space(json_find(directory, "usableBytes"));
        if (failed || dir->usable_bytes == SIZE_UNKNOWN || dir->total_bytes < dir->usable_bytes)
            dir->total_bytes = dir->usable_bytes = SIZE_UNKNOWN;
    }
    if (failed)
        return;
    JSON_EACH (replica, json_get(directory, "partitions"))
        read_replica(reading, replica, index >= 0 ? broker : NULL, index);
    arena_reset(directory.document->arena);
}

static void read_broker(struct reading *reading, struct json broker)
{
    JSON_ONLY_KEYS(broker, "broker", "logDirs");
    struct json id = json_find(broker, "broker");
    struct broker_view *told = json_is_set(id) ? find_or_add_broker(reading, id) : NULL;
    JSON_EACH (directory, json_get(broker, "logDirs"))
        read_directory(reading, directory, told);
}

static void sort_dirs(struct arena *scratch, struct broker_view *broker)
{
    const struct log_dir *as_read = arena_copy(scratch, broker->dirs.items, broker->dirs.count, sizeof *as_read);
    VEC_SORT(&broker->dirs, compare_by_name);
    VEC_EACH (replica, &broker->replicas) {
        const struct log_dir *dir = VEC_SEARCH(&broker->dirs, &as_read[replica->dir], compare_by_name);
        replica->dir = (int32_t)(dir - broker->dirs.items);
    }
}

/* As view_settle, which would sort all replicas again. A file names no leaders, so the largest replica counts. */
static void settle_view(struct reading *reading)
{
    struct cluster_view *view = reading->view;
    VEC_SORT(&view->brokers, compare_by_id);
    view_find_file_systems(view);
    for (size_t i = 0; i < reading->sizes->count && view->brokers.count > 0; i++) {
        const struct partition_size *size = &reading->sizes->items[i];
        VEC_PUSH(reading->arena, &view->partitions,
                 (struct partition_view){size->topic, size->partition, NO_BROKER, size->bytes, OFFSET_UNKNOWN,
                                         OFFSET_UNKNOWN});
    }
}

static int64_t read_number(struct json object, const char *key)
{
    return json_as_int64(json_find(object, key), 0, ORIGIN_LIMIT);
}

static struct rate_origin read_origin(struct json rates)
{
    JSON_ONLY_KEYS(rates, "takenMs", "historyMs", "shorterLogs", "shortestMs", "quietCompacted", "livePartitions",
                   "liveMs", "bytesOutFrom", "groups", "lacksGroups");
    struct json out = json_find(rates, "bytesOutFrom");
    return (struct rate_origin){
        .taken_ms = read_number(rates, "takenMs"),
        .history_ms = read_number(rates, "historyMs"),
        .shorter_logs = (size_t)read_number(rates, "shorterLogs"),
        .shortest_ms = read_number(rates, "shortestMs"),
        .quiet_compacted = (size_t)read_number(rates, "quietCompacted"),
        .live_partitions = (size_t)read_number(rates, "livePartitions"),
        .live_ms = read_number(rates, "liveMs"),
        .bytes_out = out.at ? json_as_choice(out, bytes_out_names, COUNT_OF(bytes_out_names)) : BYTES_OUT_UNTOLD,
        .groups = (size_t)read_number(rates, "groups"),
        .lacks_groups = json_as_bool(json_find(rates, "lacksGroups")),
    };
}

static void read_report(struct reading *reading, struct json root)
{
    if (!json_find(root, "brokers").at && (json_find(root, "partitions").at || json_find(root, "topics").at))
        json_fail(root, "this is a plan or a list of topics, not a file of partition sizes");
    struct json version = json_find(root, "version");
    int32_t number = version.at ? json_as_int32(version, INT32_MIN) : KAFKAS_VERSION;
    if (number != KAFKAS_VERSION && number != VERSION_WITH_ORIGIN)
        json_hint_fail(version, "save the sizes again with this release of zkadmin, or use the one that wrote them",
                       "version %d is not supported", number);
    JSON_ONLY_KEYS(root, "version", "rates", "brokers");
    if (json_is_set(json_find(root, "rates")))
        reading->sizes->origin = read_origin(json_find(root, "rates"));
    JSON_EACH (broker, json_get(root, "brokers"))
        read_broker(reading, broker);
}

bool sizes_parse(struct arena *arena, const char *file, const struct text *content, struct sizes *sizes,
                 struct error *err)
{
    struct json_document document = {
        .arena = arena_new(),
        .err = err,
        .file = file,
        .hint = "save the output of `zkadmin sizes`, or of `kafka-log-dirs.sh --bootstrap-server HOST:PORT --describe`",
        .quoted_numbers = true};
    struct transcript transcript = {.document = &document,
                                    .cursor = json_open(&document, text_string(content), content->count)};
    struct reading reading = {.arena = arena, .sizes = sizes, .view = ARENA_NEW(arena, struct cluster_view, 1)};
    reading.scratch = arena_new();
    *reading.view = (struct cluster_view){.parts = VIEW_LOG_DIRS};
    *sizes = (struct sizes){.view = reading.view};
    size_t reports = 0;
    while (transcript_next(&transcript)) {
        if (transcript_says(&transcript, "\"logDirs\""))
            json_fail(transcript.passage, "not valid JSON: the '{' that opens this report is missing");
        if (!transcript.is_prose) {
            read_report(&reading, transcript.passage);
            reports++;
        }
    }
    if (reports == 0)
        json_fail((struct json){.document = &document}, "there is no JSON object in it");
    sizes_settle(sizes);
    VEC_EACH (size, sizes) {
        size->lacks_bytes_in &= sizes->has_bytes_in;
        size->lacks_bytes_out &= sizes->has_bytes_out;
    }
    VEC_EACH (broker, &reading.view->brokers) {
        sort_dirs(document.arena, broker);
        broker_view_settle(broker);
    }
    settle_view(&reading);
    arena_free(reading.scratch);
    arena_free(document.arena);
    return !document.failed;
}

static void write_replica(struct arena *scratch, struct json_writer *out, const struct sizes *sizes,
                          const struct replica_view *replica)
{
    json_begin_object(out, NULL);
    json_put_string(out, "partition", arena_printf(scratch, "%s-%d", replica->topic, replica->partition));
    json_put_int(out, "size", replica->bytes);
    json_put_bool(out, "isFuture", replica->future);
    const struct partition_size *size = sizes_entry(sizes, replica->topic, replica->partition);
    if (size_knows_bytes_in(sizes, size))
        json_put_int(out, "bytesInPerSec", size->bytes_in);
    if (size_knows_bytes_out(sizes, size))
        json_put_int(out, "bytesOutPerSec", size->bytes_out);
    json_end_object(out);
}

static void write_directory(struct json_writer *out, const struct sizes *sizes, const struct broker_view *broker,
                            const struct log_dir *dir)
{
    struct arena *scratch = arena_new();
    json_begin_object(out, NULL);
    json_put_string(out, "logDir", dir->path);
    json_put_string(out, "error", dir->failed ? STORAGE_ERROR : NULL);
    if (dir->total_bytes != SIZE_UNKNOWN && dir->usable_bytes != SIZE_UNKNOWN) {
        json_put_int(out, "totalBytes", dir->total_bytes);
        json_put_int(out, "usableBytes", dir->usable_bytes);
    }
    json_begin_array(out, "partitions");
    VEC_EACH (replica, &broker->replicas)
        if (replica->dir == dir - broker->dirs.items)
            write_replica(scratch, out, sizes, replica);
    json_end_array(out);
    json_end_object(out);
    arena_free(scratch);
}

static void write_origin(struct json_writer *out, const struct rate_origin *origin)
{
    json_begin_object(out, "rates");
    json_put_int(out, "takenMs", origin->taken_ms);
    json_put_int(out, "historyMs", origin->history_ms);
    json_put_int(out, "shorterLogs", (int64_t)origin->shorter_logs);
    json_put_int(out, "shortestMs", origin->shortest_ms);
    json_put_int(out, "quietCompacted", (int64_t)origin->quiet_compacted);
    json_put_int(out, "livePartitions", (int64_t)origin->live_partitions);
    json_put_int(out, "liveMs", origin->live_ms);
    json_put_string(out, "bytesOutFrom", bytes_out_names[origin->bytes_out]);
    json_put_int(out, "groups", (int64_t)origin->groups);
    json_put_bool(out, "lacksGroups", origin->lacks_groups);
    json_end_object(out);
}

void sizes_write(FILE *stream, const struct sizes *sizes)
{
    /* On one line, as Kafka prints it: scripts pick it out with grep. */
    struct json_writer out = json_to_stream(stream, JSON_ONE_LINE);
    json_begin_object(&out, NULL);
    json_put_int(&out, "version", sizes->origin.taken_ms ? VERSION_WITH_ORIGIN : KAFKAS_VERSION);
    if (sizes->origin.taken_ms)
        write_origin(&out, &sizes->origin);
    json_begin_array(&out, "brokers");
    VEC_EACH (broker, &sizes->view->brokers) {
        if (broker->log_dirs_answer.status != ANSWER_OK)
            continue;
        json_begin_object(&out, NULL);
        json_put_int(&out, "broker", broker->id);
        json_begin_array(&out, "logDirs");
        VEC_EACH (dir, &broker->dirs)
            write_directory(&out, sizes, broker, dir);
        json_end_array(&out);
        json_end_object(&out);
    }
    json_end_array(&out);
    json_end_object(&out);
}
