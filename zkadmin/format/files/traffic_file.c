#include "format/files/traffic_file.h"

#include <strings.h>

#define QUERY "sum by (topic) (rate(kafka_server_brokertopicmetrics_bytesout_total[1h]))"

static struct json find_series(struct json root)
{
    if (json_kind_of(root) == JSON_ARRAY)
        return root;
    if (json_is_string(json_find(root, "status"), "error"))
        json_fail(root, "the query failed: %.500s", json_as_string(json_find(root, "error")));
    if (json_find(root, "brokers").at)
        json_hint_fail(root, "give it with --sizes", "this is a file of partition sizes, not the answer to a query");
    struct json data = json_find(root, "resultType").at ? root : json_get(root, "data");
    struct json type = json_get(data, "resultType");
    if (!json_is_string(type, "vector"))
        json_fail(type, "the result is a %.20s, not the vector of an instant query", json_as_string(type));
    return json_get(data, "result");
}

/* A sample is [time, "value"]. */
static double read_sample(struct json series)
{
    if (json_find(series, "values").at)
        json_fail(series, "this is the answer to a range query, not to an instant query");
    struct json sample = json_get(series, "value"), time = json_first_item(sample);
    struct json value = time.at ? json_next_item(time) : time;
    if (!value.at) {
        json_fail(sample, "a sample must be a time and a value");
        return 0;
    }
    /* NaN is what Prometheus makes of 0 divided by 0. */
    return json_is_string(value, "NaN") ? 0 : json_as_real(value, RATE_LIMIT);
}

static int32_t read_partition(struct json label)
{
    return !json_is_set(label) || json_is_string(label, "") ? WHOLE_TOPIC : json_as_int32(label, 0);
}

static bool ends_with(const char *name, const char *end)
{
    size_t length = strlen(name), end_length = strlen(end);
    return length >= end_length && strcasecmp(name + length - end_length, end) == 0;
}

/* rate() drops the name. One with a colon is a recording rule's, which may end in anything. */
static bool names_counter(const char *name)
{
    return !strchr(name, ':') && (ends_with(name, "_total") || ends_with(name, "_count") || ends_with(name, ".count"));
}

/* Exporters put what is measured into the metric's name or into one of these labels. Other labels tell parts apart. */
static const char *const kind_labels[] = {"__name__", "name", "attribute", "direction"};

struct reading {
    struct arena *arena;
    struct traffic *traffic;
    const char *kinds[COUNT_OF(kind_labels)]; /* of the first series that has each */
};

static void expect_one_kind(struct reading *reading, struct json labels)
{
    for (size_t i = 0; i < COUNT_OF(kind_labels); i++) {
        struct json label = json_find(labels, kind_labels[i]);
        const char *kind = json_as_string_or_null(label), *first = reading->kinds[i];
        if (!kind)
            continue;
        if (first && !text_equal(first, kind))
            json_hint_fail(label, "select only the bytes that consumers read, as in " QUERY,
                           "the series differ in the label \"%s\" (%.80s, %.80s), so they cannot be added up",
                           kind_labels[i], first, kind);
        if (names_counter(kind) || strcasecmp(kind, "count") == 0)
            json_hint_fail(label, "put it in rate(), as in " QUERY, "%.120s is a running total, not bytes per second",
                           kind);
        reading->kinds[i] = kind;
    }
}

/* They mean that a part of the data is missing, or that the query does not fit it. */
static void expect_no_warnings(struct json root)
{
    struct json warnings = json_kind_of(root) == JSON_OBJECT ? json_find(root, "warnings") : (struct json){0};
    struct json first = warnings.at && json_is_set(warnings) ? json_first_item(warnings) : (struct json){0};
    if (first.at)
        json_hint_fail(first, "ask again once that is mended; to use the answer as it is, take \"warnings\" out of it",
                       "Prometheus warns that its answer may be wrong or incomplete: %.300s", json_as_string(first));
}

static void read_series(struct reading *reading, struct json series)
{
    struct json labels = json_get(series, "metric");
    const char *topic = json_as_string_or_null(json_find(labels, "topic"));
    /* Each broker also reports its sum over all topics, with no label. */
    bool of_topic = topic && *topic;
    if (of_topic)
        expect_one_kind(reading, labels);
    double rate = read_sample(series);
    if (of_topic)
        VEC_PUSH(reading->arena, reading->traffic,
                 (struct traffic_rate){arena_strdup(reading->arena, topic),
                                       read_partition(json_find(labels, "partition")), rate});
}

bool traffic_parse(struct arena *arena, const char *file, const struct text *content, struct traffic *traffic,
                   struct error *err)
{
    struct json_document document = {.arena = arena_new(),
                                     .err = err,
                                     .file = file,
                                     .hint = "save the answer of Prometheus's /api/v1/query to a query such as " QUERY,
                                     .quoted_numbers = true};
    *traffic = (struct traffic){0};
    struct json root = json_parse(&document, text_string(content), content->count), list = find_series(root);
    expect_no_warnings(root);
    struct reading reading = {.arena = arena, .traffic = traffic};
    JSON_EACH (series, list)
        read_series(&reading, series);
    if (traffic->count == 0)
        json_fail(list, json_first_item(list).at ? "no series has the label \"topic\"" : "the query found no series");
    traffic_settle(traffic);
    arena_free(document.arena);
    return !document.failed;
}
