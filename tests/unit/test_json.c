#include "format/json/read.h"
#include "format/json/write.h"
#include "format/values/spelling.h"
#include "unit.h"

#include <string.h>

static struct error err;

static struct json parse(struct arena *arena, const char *text)
{
    struct json_document *document = ARENA_NEW(arena, struct json_document, 1);
    *document = (struct json_document){.arena = arena, .err = &err, .file = "f"};
    err = (struct error){0};
    return json_parse(document, text, strlen(text));
}

TEST(a_syntax_error_names_line_column_and_cause)
{
    static const struct {
        const char *text, *place, *cause;
    } cases[] = {
        {"{\n  \"a\": 1,\n  b\": 2}", "line 3, column 3", "expected a key in double quotes, found 'b'"},
        {"{\r\n\"a\": [1 2]}", "line 2, column 9", "expected ',' or ']'"},
        {"\xef\xbb\xbf[\"\xc3\xa9\", x]", "line 1, column 7", "expected a value"},
        {"{\"a\": \"b,\n\"c\": 1}", "line 1, column 7", "no closing quote"},
        {"[1,\n]", "line 1, column 3", "comma"},
        {"{\"a\":1,}", "line 1, column 7", "comma"},
        {"{\"a\" 1}", "line 1, column 6", "':'"},
        {"{\"a\":[1", "line 1, column 8", "it ends"},
        {"{'a':1}", "line 1, column 2", "straight double quotes"},
        {"{\xe2\x80\x9c"
         "a\xe2\x80\x9d:1}",
         "line 1, column 2", "found the character U+201C"},
        {"[1, // one\n2]", "line 1, column 5", "comments"},
        {"[1,\xc2\xa0"
         "2]",
         "line 1, column 4", "U+00A0"},
        {"[NaN]", "line 1, column 2", "found NaN"},
        {"```json\n{}\n```", "line 1, column 1", "found ```"},
        {"[TRUE]", "line 1, column 2", "expected a value"},
        {"[1.]", "line 1, column 4", "a digit"},
        {"[-010]", "line 1, column 3", "begin with 0"},
        {"[\"a\tb\"]", "line 1, column 4", "tab"},
        {"[\"C:\\data\"]", "line 1, column 5", "backslash"},
        {"[\"\\u12\"]", "line 1, column 3", "backslash"},
        {"{} {}", "line 1, column 4", "nothing more"},
        {"\n[\"caf\xe9\"]", "line 2, column 6", "not UTF-8"},
        {"[\"\xc0\xaf\"]", "line 1, column 3", "not UTF-8"},
        {"[\"\xed\xa0\x80\"]", "line 1, column 3", "not UTF-8"},
        {" \n", "it is empty", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        bool ok = json_ok(parse(arena, cases[i].text));
        EXPECT(!ok && err.kind == ERR_INPUT &&
                   text_starts_with(err.message, arena_printf(arena, "f: %s", cases[i].place)) &&
                   strstr(err.message, cases[i].cause),
               "row %zu: %s", i, err.message);
    }
}

TEST(nothing_hides_behind_a_nul)
{
    struct json_document document = {.err = &err};
    EXPECT(!json_ok(json_parse(&document, "{}\0{}", 5)), "a NUL ended the text");
    json_as_string(parse(arena, "\"a\\u0000b\""));
    EXPECT(strstr(err.message, "NUL"), "%s", err.message);
    EXPECT(!json_find(parse(arena, "{\"topic\\u0000x\":1}"), "topic").at, "a key was cut short");
}

TEST(nesting_stops_at_its_limit)
{
    for (size_t depth = JSON_DEPTH_LIMIT; depth <= JSON_DEPTH_LIMIT + 1; depth++) {
        char *text = arena_alloc(arena, 2 * depth + 1, 1);
        memset(text, '[', depth);
        memset(text + depth, ']', depth);
        EXPECT_NUMBER(json_ok(parse(arena, text)), depth == JSON_DEPTH_LIMIT, text);
    }
    EXPECT(strstr(err.message, "limit of 32"), "%s", err.message);
}

TEST(a_number_is_never_rounded_or_wrapped)
{
    static const char *const refused[] = {
        "2147483648", "4294967301", "18446744073709551621", "-1", "5.6", "5.0", "1e3", "true", "null", "\"5\"", "[5]"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        struct json value = parse(arena, refused[i]);
        EXPECT(json_as_int32(value, 0) == 0 && !json_ok(value), "%s was taken", refused[i]);
    }
    EXPECT_NUMBER(json_as_int32(parse(arena, "2147483647"), 0), INT32_MAX, "largest");
    EXPECT_NUMBER(json_as_int64(parse(arena, "-9223372036854775808"), INT64_MIN, INT64_MAX), INT64_MIN, "least");
    json_as_int64(parse(arena, "9223372036854775808"), INT64_MIN, INT64_MAX);
    EXPECT(strstr(err.message, "9223372036854775808 is out of range"), "%s", err.message);
}

TEST(values_are_found_past_brackets_and_quotes_in_strings)
{
    struct json root =
        parse(arena, " { \"a\" : [ \"]}\\\"\" , { } ] , \"\\u0062\":\"x\\\\\", \"c\":1, \"c\" : true } ");
    EXPECT_TEXT(json_as_string(json_first_item(json_get(root, "a"))), "]}\"");
    EXPECT_TEXT(json_as_string(json_get(root, "b")), "x\\");
    EXPECT(json_as_bool(json_get(root, "c")), "the last of a repeated key counts");
    EXPECT_TEXT(json_as_string_or_null(json_find(root, "d")), NULL);
    EXPECT(json_ok(root), "%s", err.message);
}

TEST(the_first_error_is_kept_and_ends_every_loop)
{
    struct json root = parse(arena, "{\"rows\": [1, \"two\", 3]}");
    int turns = 0;
    JSON_EACH (row, json_get(root, "rows")) {
        json_as_int32(row, 0);
        turns++;
    }
    json_get(root, "missing");
    EXPECT_NUMBER(turns, 2, "turns");
    EXPECT_TEXT(err.message, "f: line 1, column 14: expected a number in \"rows\", found \"two\"");
}

TEST(unknown_and_repeated_keys_are_named)
{
    EXPECT(JSON_ONLY_KEYS(parse(arena, "{\"replicas\":1}"), "topic", "replicas"), "%s", err.message);
    JSON_ONLY_KEYS(parse(arena, "{\"Replcias\":1}"), "topic", "replicas");
    EXPECT_TEXT(err.message, "f: line 1, column 2: unknown key \"Replcias\"");
    EXPECT_TEXT(err.hint, "did you mean \"replicas\"?");
    JSON_ONLY_KEYS(parse(arena, "{\"comment\":1}"), "topic", "replicas");
    EXPECT_TEXT(err.hint, "the keys here are \"topic\", \"replicas\"");
    JSON_ONLY_KEYS(parse(arena, "{\"topic\":1,\"t\\u006fpic\":2}"), "topic");
    EXPECT_TEXT(err.message, "f: line 1, column 12: the key \"topic\" is given twice");
}

TEST(only_a_near_word_is_suggested)
{
    static const char *const known[] = {"timeout", "throttle", "rf"};
    EXPECT_TEXT(nearest_word("timeuot", known, COUNT_OF(known)), "timeout");
    EXPECT_TEXT(nearest_word("THROTLE", known, COUNT_OF(known)), "throttle");
    EXPECT_TEXT(nearest_word("id", known, COUNT_OF(known)), NULL);
}

TEST(written_strings_are_valid_and_harmless)
{
    static const struct {
        const char *text, *json;
    } cases[] = {
        {"a/b", "\"a/b\""},
        {"\"/\\\n", "\"\\\"/\\\\\\n\""},
        {"\x1b[2J\x7f", "\"\\u001b[2J\\u007f\""},
        {"\xc2\x9b\xe2\x80\xae\xe2\x80\xac", "\"\\u009b\\u202e\\u202c\""},
        {"caf\xc3\xa9", "\"caf\xc3\xa9\""},
        {"caf\xe9!\xf0\x9f", "\"caf\\ufffd!\\ufffd\\ufffd\""},
        {NULL, "null"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text text = {0};
        struct json_writer out = json_to_text(arena, &text, JSON_ONE_LINE);
        json_put_string(&out, NULL, cases[i].text);
        EXPECT_TEXT(text.items, cases[i].json);
    }
}

TEST(rows_get_a_line_each)
{
    struct text text = {0};
    struct json_writer out = json_to_text(arena, &text, JSON_ROW_LINES);
    json_begin_object(&out, NULL);
    json_put_int(&out, "least", INT64_MIN);
    json_begin_array(&out, "none");
    json_end_array(&out);
    json_begin_array(&out, "rows");
    json_begin_object(&out, NULL);
    json_put_null(&out, "rack");
    json_put_brokers(&out, "ids", (struct broker_list){(broker_id[]){0, 10}, 2});
    json_end_object(&out);
    json_put_bool(&out, NULL, false);
    json_end_array(&out);
    json_end_object(&out);
    EXPECT_TEXT(text.items, "{\n  \"least\": -9223372036854775808,\n  \"none\": [],\n  \"rows\": [\n"
                            "    {\"rack\":null,\"ids\":[0,10]},\n    false\n  ]\n}");
}

TEST(a_list_of_brokers_is_read_alike_however_it_is_written)
{
    static const char *const cases[][2] = {
        {"[1,22,333]", "1,22,333"},
        {"[ 1 ,\n0 ]", "1,0"},
        {"[]", ""},
        {"[ ]", ""},
        {"[1,2147483647]", "1,2147483647"},
        {"[1,2147483648]", NULL},
        {"[1,-1]", NULL},
        {"[1,2.0]", NULL},
        {"[1e1]", NULL},
        {"[1,[2]]", NULL},
        {"[1,\"2\"]", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct json list = parse(arena, cases[i][0]);
        struct broker_list ids = json_as_brokers(list);
        EXPECT(text_equal(json_ok(list) ? brokers_text(arena, ids) : NULL, cases[i][1]), "%s", cases[i][0]);
    }
}

TEST(one_pass_finds_the_last_of_each_key_however_it_is_spelt)
{
    static const char *const keys[] = {"a", "ab", "c", NULL};
    struct json object = parse(arena, "{\"ab\":1,\"a\":2,\"abc\":3,\"\":4,\"a\\u0062\":5}"), values[3];
    json_find_each(object, keys, 2, values);
    EXPECT(json_as_int32(values[0], 0) == 2 && json_as_int32(values[1], 0) == 5 && !values[2].at, "the values");
    json_find_each(object, keys, 3, values);
    EXPECT(strstr(err.message, "\"c\" is missing"), "%s", err.message);
}

TEST(quotes_and_backslashes_come_back_from_strings_of_any_length)
{
    for (size_t length = 0; length < 600; length++) {
        char *original = ARENA_NEW(arena, char, length + 1);
        for (size_t i = 0; i < length; i++)
            original[i] = "\"\"a\"\\"[i % (4 + length % 2)];
        struct text text = {0};
        struct json_writer out = json_to_text(arena, &text, JSON_ONE_LINE);
        json_put_string(&out, NULL, original);
        EXPECT(text_equal(json_as_string(parse(arena, text.items)), original), "%s", text.items);
    }
}
