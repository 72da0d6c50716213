#include "format/znodes/epochs.h"

#include "format/json/read.h"

#include <inttypes.h>

const char *encode_new_state(struct arena *arena, const struct partition_state *state)
{
    return arena_printf(arena, "{\"controller_epoch\":%d,\"leader\":%d,\"version\":1,\"leader_epoch\":%d,\"isr\":[%s]}",
                        state->controller_epoch, state->leader, state->leader_epoch, brokers_text(arena, state->isr));
}

const char *encode_state(struct arena *arena, const struct znode *stored, const struct partition_state *state)
{
    struct error ignored;
    struct json_document document = {.err = &ignored};
    struct json root = json_parse(&document, stored->data, stored->length);
    struct text text = {0};
    JSON_EACH_MEMBER (member, root) {
        struct json key = json_key_of(member);
        text_printf(arena, &text, "%c%.*s:", text.count ? ',' : '{', (int)(json_end(key) - key.at), key.at);
        if (json_is_string(key, "leader"))
            text_printf(arena, &text, "%d", state->leader);
        else if (json_is_string(key, "leader_epoch"))
            text_printf(arena, &text, "%d", state->leader_epoch);
        else if (json_is_string(key, "isr"))
            text_printf(arena, &text, "[%s]", brokers_text(arena, state->isr));
        else
            text_append(arena, &text, member.at, (size_t)(json_end(member) - member.at));
    }
    text_append(arena, &text, "}", 1);
    return text.items;
}

bool decode_producer_block(const struct znode *node, struct producer_block *block)
{
    struct error ignored;
    struct json_document document = {.err = &ignored, .quoted_numbers = true};
    struct json root = json_parse(&document, node->data, node->length);
    struct producer_block taken = {json_as_int32(json_get(root, "broker"), INT32_MIN),
                                   json_as_int64(json_get(root, "block_start"), 0, INT64_MAX / 2),
                                   json_as_int64(json_get(root, "block_end"), 0, INT64_MAX / 2)};
    if (json_ok(root))
        *block = taken;
    return json_ok(root);
}

const char *encode_producer_block(struct arena *arena, const struct producer_block *block)
{
    return arena_printf(arena,
                        "{\"version\":1,\"broker\":%d,\"block_start\":\"%" PRId64 "\",\"block_end\":\"%" PRId64 "\"}",
                        block->broker, block->start, block->end);
}
