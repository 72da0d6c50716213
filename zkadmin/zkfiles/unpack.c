#include "zkfiles/unpack.h"

#include "base/units.h"
#include "zkfiles/jute.h"

#include <dlfcn.h>
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b"
#define SNAPPY_MAGIC "\x82SNAPPY"
#define SNAPPY_LIBRARY "libsnappy.so.1"

enum {
    GZIP_ONLY = MAX_WBITS + 16,
    GZIP_STEP = 64 * 1024,
    SNAPPY_HEADER_SIZE = 16,
    SNAPPY_BEST_RATIO = 32, /* three bytes stand for at most 64, so a block that claims more is broken */
};

static bool begins_with(const struct text *content, const char *magic)
{
    return content->count >= strlen(magic) && memcmp(content->items, magic, strlen(magic)) == 0;
}

bool is_packed(const struct text *content)
{
    return begins_with(content, GZIP_MAGIC) || begins_with(content, SNAPPY_MAGIC);
}

static bool broken(size_t place, const char *cause, struct error *err)
{
    error_set(err, ERR_INPUT, "at byte %zu: it cannot be unpacked: %s", place, cause);
    return error_hint(err, HINT_OTHER_SERVER);
}

static bool too_large(struct arena *arena, size_t limit, struct error *err)
{
    error_set(err, ERR_INPUT, "unpacked, it is larger than the limit of %s", bytes_text(arena, (int64_t)limit));
    return error_hint(err, "check that this is the right file");
}

/* With no `plain`, it only measures: a file that is too large must not take the memory first. */
static bool inflate_all(const struct text *packed, char *plain, size_t limit, size_t *size, struct error *err)
{
    z_stream stream = {.next_in = (Bytef *)packed->items, .avail_in = (uInt)packed->count};
    Bytef discarded[GZIP_STEP];
    int code = inflateInit2(&stream, GZIP_ONLY);
    while (code == Z_OK && stream.total_out <= limit) {
        stream.next_out = plain ? (Bytef *)plain + stream.total_out : discarded;
        stream.avail_out = plain ? (uInt)(limit + 1 - stream.total_out) : sizeof discarded;
        code = inflate(&stream, Z_NO_FLUSH);
    }
    *size = stream.total_out;
    bool ok = code == Z_OK || code == Z_STREAM_END ||
              broken(stream.total_in, stream.msg ? stream.msg : "it is cut short", err);
    inflateEnd(&stream);
    return ok;
}

static bool unpack_gzip(struct arena *arena, const struct text *packed, size_t limit, struct text *plain,
                        struct error *err)
{
    size_t size;
    if (!inflate_all(packed, NULL, limit, &size, err))
        return false;
    if (size > limit)
        return too_large(arena, limit, err);
    plain->items = arena_alloc(arena, size + 1, 1);
    return inflate_all(packed, plain->items, size, &plain->count, err);
}

/* As snappy-c.h declares them. Each gives 0 for success. */
struct snappy {
    int (*measure)(const char *packed, size_t length, size_t *size);
    int (*unpack)(const char *packed, size_t length, char *plain, size_t *size);
};

/* Opened only when it is needed: few servers use it, and it would bring the C++ runtime into every installation. */
static bool open_snappy(struct snappy *snappy, struct error *err)
{
    void *library = dlopen(SNAPPY_LIBRARY, RTLD_NOW);
    if (library) {
        *(void **)&snappy->measure = dlsym(library, "snappy_uncompressed_length");
        *(void **)&snappy->unpack = dlsym(library, "snappy_uncompress");
    }
    if (snappy->measure && snappy->unpack)
        return true;
    error_set(err, ERR_INPUT, "it is packed with Snappy, and " SNAPPY_LIBRARY " cannot be loaded");
    return error_hint(err, "install the package libsnappy1v5 (Debian, Ubuntu) or snappy (Red Hat)");
}

/* Java's SnappyOutputStream writes a header, and then each block after its length. */
static bool unpack_snappy(struct arena *arena, const struct text *packed, size_t limit, struct text *plain,
                          struct error *err)
{
    struct snappy snappy = {0};
    if (!open_snappy(&snappy, err))
        return false;
    struct jute in = {.at = packed->items, .end = packed->items + packed->count};
    jute_take(&in, SNAPPY_HEADER_SIZE);
    struct text block = {0};
    while (in.at < in.end) {
        struct span next = jute_buffer(&in);
        size_t size = 0;
        bool sound = next.bytes && snappy.measure(next.bytes, next.length, &size) == 0 &&
                     size / SNAPPY_BEST_RATIO <= next.length;
        if (sound && size > limit - plain->count)
            return too_large(arena, limit, err);
        if (sound && size >= block.capacity)
            block = (struct text){.items = arena_alloc(arena, 2 * size + 1, 1), .capacity = 2 * size + 1};
        if (sound && snappy.unpack(next.bytes, next.length, block.items, &size) == 0)
            text_append(arena, plain, block.items, size);
        else
            jute_fail(&in, "a block is broken");
    }
    return !in.fault || broken((size_t)(in.at - packed->items), in.fault, err);
}

bool unpack(struct arena *arena, struct text *content, size_t limit, struct error *err)
{
    struct text packed = *content;
    *content = (struct text){0};
    return (begins_with(&packed, GZIP_MAGIC) ? unpack_gzip : unpack_snappy)(arena, &packed, limit, content, err);
}
