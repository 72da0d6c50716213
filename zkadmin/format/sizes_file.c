#include "format/sizes_file.h"

#include "format/transcript.h"
#include "format/values.h"

#include <string.h>

/* Of all entries together: 100 PB. Sums over replicas and brokers then fit in 64 bits. */
#define TOTAL_LIMIT INT64_C(100000000000000000)

struct reading {
    struct arena *arena;
    struct sizes *sizes;
    int64_t total;
};

static void read_replica(struct reading *reading, struct json replica)
{
    JSON_ONLY_KEYS(replica, "partition", "size", "offsetLag", "isFuture");
    struct json name = json_get(replica, "partition"), bytes = json_get(replica, "size");
    struct partition_size size = {.bytes = json_as_int64(bytes, 0, TOTAL_LIMIT)};
    /* The topic's own name may hold dashes and digits. */
    const char *text = json_as_string(name), *dash = strrchr(text, '-');
    struct error unused;
    if (!dash || dash == text || !parse_count(dash + 1, 0, INT32_MAX, &size.partition, &unused)) {
        json_fail(name, "\"%s\" is not a partition such as foo-0", text);
        return;
    }
    /* A future replica is a copy in the making, on another disk of the same broker. */
    if (json_as_bool(json_find(replica, "isFuture")))
        return;
    reading->total += size.bytes;
    if (reading->total > TOTAL_LIMIT)
        json_fail(bytes, "the sizes add up to more than the limit of 100 PB");
    size.topic = arena_strndup(reading->arena, text, (size_t)(dash - text));
    VEC_PUSH(reading->arena, reading->sizes, size);
}

static void read_broker(struct reading *reading, struct json broker)
{
    JSON_ONLY_KEYS(broker, "broker", "logDirs");
    JSON_EACH (directory, json_get(broker, "logDirs")) {
        JSON_ONLY_KEYS(directory, "logDir", "error", "partitions", "totalBytes", "usableBytes");
        const char *failure = json_as_string_or_null(json_find(directory, "error"));
        if (failure && *failure)
            continue;
        JSON_EACH (replica, json_get(directory, "partitions"))
            read_replica(reading, replica);
    }
}

static void read_report(struct reading *reading, struct json root)
{
    if (!json_find(root, "brokers").at && (json_find(root, "partitions").at || json_find(root, "topics").at))
        json_fail(root, "this is a plan or a list of topics, not a file of partition sizes");
    JSON_ONLY_KEYS(root, "version", "brokers");
    expect_version_one(root);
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
        .hint = "save the output of `kafka-log-dirs.sh --bootstrap-server HOST:PORT --describe`",
        .quoted_numbers = true};
    struct transcript transcript = {.document = &document,
                                    .cursor = json_open(&document, text_string(content), content->count)};
    struct reading reading = {.arena = arena, .sizes = sizes};
    *sizes = (struct sizes){0};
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
    arena_free(document.arena);
    return !document.failed;
}
