#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    struct arena *arena = arena_new();
    struct text input = {.items = arena_strndup(arena, (const char *)bytes, length), .count = length};
    bool taken = fuzz_one(arena, &input);
    /* A seed that a change of format has made invalid leads the search nowhere. */
    PROMISE(taken || !getenv("FUZZ_SEEDS_ONLY"));
    arena_free(arena);
    return 0;
}

void fuzz_stop(const char *promise, const char *file, int line)
{
    fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, promise);
    abort();
}

struct znode fuzz_znode(const char *data, size_t length)
{
    return (struct znode){.path = "/" FUZZ_FILE, .status = ZNODE_FOUND, .data = data, .length = length};
}

bool fuzz_file_taken(bool ok, const struct error *err)
{
    PROMISE(ok || (err->kind == ERR_INPUT && text_starts_with(err->message, FUZZ_FILE ": ") && err->hint[0]));
    return ok;
}

FILE *capture_start(struct capture *capture)
{
    capture->stream = open_memstream(&capture->bytes, &capture->length);
    PROMISE(capture->stream);
    return capture->stream;
}

struct text capture_end(struct arena *arena, struct capture *capture)
{
    PROMISE(fclose(capture->stream) == 0);
    struct text text = {.items = arena_strndup(arena, capture->bytes, capture->length), .count = capture->length};
    free(capture->bytes);
    return text;
}
