/* The walker must see what json-c sees in a whole tree, and any bytes must be written as harmless JSON. */
#include "format/json/read.h"
#include "format/json/write.h"
#include "format/text_file.h"
#include "fuzz.h"

#include <json-c/json.h>
#include <string.h>

static void compare(struct json value, json_object *tree);

static void compare_arrays(struct json array, json_object *tree)
{
    size_t count = 0;
    JSON_EACH (item, array)
        compare(item, json_object_array_get_idx(tree, count++));
    PROMISE(count == json_object_array_length(tree));
}

static void compare_objects(struct json object, json_object *tree)
{
    JSON_EACH_MEMBER (member, object)
        PROMISE(json_object_object_get_ex(tree, json_as_string(json_key_of(member)), NULL));
    struct json_object_iterator at = json_object_iter_begin(tree), end = json_object_iter_end(tree);
    for (; !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
        compare(json_get(object, json_object_iter_peek_name(&at)), json_object_iter_peek_value(&at));
}

static void compare(struct json value, json_object *tree)
{
    static const enum json_kind kinds[] = {
        [json_type_null] = JSON_NULL,    [json_type_boolean] = JSON_BOOLEAN, [json_type_double] = JSON_NUMBER,
        [json_type_int] = JSON_NUMBER,   [json_type_object] = JSON_OBJECT,   [json_type_array] = JSON_ARRAY,
        [json_type_string] = JSON_STRING};
    json_type type = json_object_get_type(tree);
    PROMISE(json_kind_of(value) == kinds[type]);
    if (type == json_type_object)
        compare_objects(value, tree);
    if (type == json_type_array)
        compare_arrays(value, tree);
    if (type == json_type_boolean)
        PROMISE(json_as_bool(value) == json_object_get_boolean(tree));
    if (type == json_type_string)
        PROMISE(text_equal(json_as_string(value), json_object_get_string(tree)));
    int64_t number = type == json_type_int ? json_object_get_int64(tree) : INT64_MAX;
    if (number != INT64_MAX && number != INT64_MIN) /* json-c clamps to these */
        PROMISE(json_as_int64(value, INT64_MIN, INT64_MAX) == number);
}

static void write_as_string(struct arena *arena, const struct text *input)
{
    struct text written = {0};
    struct json_writer out = json_to_text(arena, &written, JSON_ONE_LINE);
    json_put_bytes(&out, NULL, input->items, input->count);
    PROMISE(text_equal(text_printable(arena, written.items), written.items));

    struct error err;
    struct json_document document = {.arena = arena, .err = &err};
    size_t length;
    const char *bytes = json_as_bytes(json_parse(&document, written.items, written.count), &length);
    PROMISE(bytes);
    if (utf8_is_valid(input->items, input->count))
        PROMISE(length == input->count && memcmp(bytes, input->items, length) == 0);
}

bool fuzz_one(struct arena *arena, const struct text *input)
{
    write_as_string(arena, input);
    struct error err = {0};
    struct json_document document = {.arena = arena, .err = &err, .file = FUZZ_FILE, .hint = "mend it"};
    struct json root = json_parse(&document, input->items, input->count);
    if (!fuzz_file_taken(json_ok(root), &err))
        return false;

    json_tokener *tokener = json_tokener_new_ex(JSON_DEPTH_LIMIT + 1);
    json_object *tree = json_tokener_parse_ex(tokener, root.at, -1);
    PROMISE(json_tokener_get_error(tokener) == json_tokener_success);
    if (!strstr(root.at, "\\u0000")) /* json-c cuts a key there */
        compare(root, tree);
    PROMISE(json_ok(root));
    json_object_put(tree);
    json_tokener_free(tokener);
    return true;
}
