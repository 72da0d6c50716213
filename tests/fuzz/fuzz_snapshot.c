/* A snapshot that was read must answer for each of its znodes, and survive being written. */
#include "format/files/snapshot_file.h"
#include "format/files/snapshot_sum.h"
#include "fuzz.h"

#include <string.h>

/* No search finds a checksum, so the right one is taken from the refusal. */
static bool mend_checksum(const struct text *input, const struct error *err)
{
    static const char key[] = "\"checksum\": \"", phrase[] = "its content gives ";
    char *recorded = strstr(input->items, key);
    const char *right = strstr(err->message, phrase);
    if (!recorded || !right || strlen(recorded += strlen(key)) < CHECKSUM_SIZE)
        return false;
    right += strlen(phrase);
    memcpy(recorded, right, strnlen(right, CHECKSUM_SIZE - 1));
    return true;
}

static struct text written(struct arena *arena, const struct snapshot *snapshot)
{
    struct capture capture;
    write_snapshot(capture_start(&capture), snapshot);
    return capture_end(arena, &capture);
}

bool fuzz_one(struct arena *arena, const struct text *input)
{
    struct error err = {0};
    struct snapshot *snapshot = parse_snapshot(arena, FUZZ_FILE, input, &err);
    if (!snapshot && mend_checksum(input, &err))
        snapshot = parse_snapshot(arena, FUZZ_FILE, input, &err);
    if (!snapshot)
        return fuzz_file_taken(false, &err);

    VEC_EACH (saved, &snapshot->znodes) {
        struct znode node = {.path = saved->path};
        snapshot_answer(arena, snapshot, &node, READ_DATA | READ_CHILDREN | READ_ACL);
        PROMISE(node.status != ZNODE_MISSING);
    }
    struct text first = written(arena, snapshot);
    struct snapshot *again = parse_snapshot(arena, FUZZ_FILE, &first, &err);
    PROMISE(again && text_equal(written(arena, again).items, first.items));
    return true;
}
