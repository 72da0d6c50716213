#include "format/files/traffic_file.h"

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

static bool names_counter(const char *name)
{
    const char *last_word = strrchr(name, '_');
    return !strchr(name, ':') && (text_equal(last_word, "_total") || text_equal(last_word, "_count"));
}

static void read_series(struct arena *arena, struct json series, struct traffic *traffic)
{
    struct json labels = json_get(series, "metric");
    double rate = read_sample(series);
    const char *topic = json_as_string_or_null(json_find(labels, "topic"));
    /* Each broker also reports its sum over all topics, with no label. */
    if (!topic || !*topic)
        return;
    const char *name = json_as_string(json_find(labels, "__name__"));
    if (!traffic->counter && names_counter(name))
        traffic->counter = arena_strdup(arena, name);
    VEC_PUSH(arena, traffic,
             (struct traffic_rate){arena_strdup(arena, topic), read_partition(json_find(labels, "partition")), rate});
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
    struct json list = find_series(json_parse(&document, text_string(content), content->count));
    JSON_EACH (series, list)
        read_series(arena, series, traffic);
    if (traffic->count == 0)
        json_fail(list, json_first_item(list).at ? "no series has the label \"topic\"" : "the query found no series");
    traffic_settle(traffic);
    arena_free(document.arena);
    return !document.failed;
}
