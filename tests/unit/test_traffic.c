/* Prometheus's answers, and how their rates are shared among partitions. */
#include "unit.h"

#include "format/files/traffic_file.h"
#include "quoted.h"

#define ANSWER(series) "{'status':'success','data':{'resultType':'vector','result':[" series "]}}"
#define SERIES(labels, value) "{'metric':{" labels "},'value':[1700000000.123,'" value "']}"
#define OF(topic, value) SERIES("'topic':'" topic "'", value)

/* Topic a has produce rates, b only sizes, and c neither. */
static const char *outcome(struct arena *arena, const char *json)
{
    struct partition_size each[] = {
        {"a", 0, .bytes = 5, .bytes_in = 1},
        {"a", 1, .bytes = 5, .bytes_in = 3},
        {"b", 0, .bytes = 9},
        {"b", 1, .bytes = 1},
        {"c", 0, .bytes_out = 77},
        {"c", 1, .bytes = 0},
    };
    struct sizes sizes = {.items = each, .count = COUNT_OF(each)};
    struct error err = {0};
    struct traffic traffic;
    struct text content = quoted(arena, json), rates = {0};
    if (!traffic_parse(arena, "traffic.json", &content, &traffic, &err))
        return arena_strdup(arena, err.message);
    struct names unknown = traffic_apply(arena, &traffic, &sizes);
    VEC_EACH (size, &sizes)
        text_printf(arena, &rates, "%d ", (int)size->bytes_out);
    return arena_printf(arena, "=%s%s.", text_string(&rates), names_text(arena, &unknown, 9));
}

TEST(traffic_files)
{
    static const struct {
        const char *text, *outcome;
    } cases[] = {
        {ANSWER(OF("a", "100") "," OF("b", "1e2") "," OF("c", "99.9")), "=25 75 90 10 50 50 ."},
        {ANSWER(OF("a", "60") "," SERIES("", "1000") "," SERIES("'topic':'a','instance':'k2'", "40")),
         "=25 75 0 0 0 0 ."},
        {ANSWER(SERIES("'topic':'a','partition':'1'", "8") "," SERIES("'topic':'a','partition':'7'", "1")),
         "=0 8 0 0 0 0 ."},
        {ANSWER(SERIES("'topic':'a','partition':'1'", "8") "," OF("a", "10")), "=2 8 0 0 0 0 ."},
        {ANSWER(OF("a", "NaN") "," OF("gone", "5")), "=0 0 0 0 0 0 gone."},
        {"\xef\xbb\xbf[" OF("a", "4") "]\r\n", "=1 3 0 0 0 0 ."},
        {"{'resultType':'vector','result':[{'metric':{'topic':'a'},'value':[1,4.0]}]}", "=1 3 0 0 0 0 ."},
        {ANSWER(SERIES("'__name__':'bytesout_total','topic':'a'", "4")), "bytesout_total is a running total"},
        {ANSWER(SERIES("'__name__':'kafka_BrokerTopicMetrics_Count','topic':'a'", "9e14")), "is a running total"},
        {ANSWER(SERIES("'__name__':'topic:bytesout:rate1h_total','topic':'a'", "4")), "=1 3 0 0 0 0 ."},
        {ANSWER(
             SERIES("'name':'BytesOutPerSec','topic':'a'", "4") "," SERIES("'name':'BytesInPerSec','topic':'a'", "4")),
         "differ in the label \"name\" (BytesOutPerSec, BytesInPerSec)"},
        {ANSWER(
             SERIES("'name':'BytesOutPerSec','topic':'a'", "4") "," SERIES("'name':'BytesOutPerSec','topic':'a'", "4")),
         "=2 6 0 0 0 0 ."},
        {"{'warnings':['store 2 is down'],'data':{'resultType':'vector','result':[" OF("a", "4") "]}}",
         "store 2 is down"},
        {"{'warnings':[],'data':{'resultType':'vector','result':[" OF("a", "4") "]}}", "=1 3 0 0 0 0 ."},
        {ANSWER(""), "found no series"},
        {ANSWER(SERIES("'name':'a'", "1")), "no series has the label \"topic\""},
        {ANSWER(OF("a", "-1")), "\"-1\" is not a number from 0"},
        {ANSWER(OF("a", "+Inf")), "\"+Inf\" is not a number from 0"},
        {ANSWER(OF("a", "1,5")), "\"1,5\" is not a number from 0"},
        {ANSWER(SERIES("'topic':'a','partition':'x'", "1")), "whole number"},
        {"[{'metric':{'topic':'a'},'value':[1]}]", "a time and a value"},
        {"[{'metric':{'topic':'a'},'values':[]}]", "range query"},
        {"{'status':'success','data':{'resultType':'matrix','result':[]}}", "a matrix, not the vector"},
        {"{'status':'error','error':'parse error'}", "the query failed: parse error"},
        {"{'version':1,'brokers':[]}", "partition sizes"},
        {"<html>", "traffic.json: line 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *got = outcome(arena, cases[i].text);
        EXPECT(strstr(got, cases[i].outcome), "%s: %s", cases[i].text, got);
    }
}
