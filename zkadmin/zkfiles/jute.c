#include "zkfiles/jute.h"

enum { FILE_VERSION = 2, MAGIC_SIZE = 4 };
#define YEAR_10000_MS INT64_C(253402300800000)

int64_t jute_zxid(struct jute *in)
{
    int64_t zxid = jute_long(in);
    if (zxid >= 0 && zxid < INT64_MAX)
        return zxid;
    jute_fail(in, "a zxid is out of range");
    return 0;
}

int64_t jute_time(struct jute *in)
{
    int64_t ms = jute_long(in);
    if (ms >= 0 && ms < YEAR_10000_MS)
        return ms;
    jute_fail(in, "a time is out of range");
    return 0;
}

size_t jute_count(struct jute *in)
{
    int32_t count = jute_int(in);
    if (count < -1)
        jute_fail(in, "a count is negative");
    return count < 0 ? 0 : (size_t)count;
}

struct span jute_buffer(struct jute *in)
{
    int32_t length = jute_int(in);
    if (length < -1)
        jute_fail(in, "a length is negative");
    const char *bytes = length < 0 ? NULL : jute_take(in, (size_t)length);
    return (struct span){bytes, bytes ? (size_t)length : 0};
}

struct span jute_path(struct jute *in)
{
    struct span path = jute_buffer(in);
    if (path.bytes && path.length == 1 && path.bytes[0] == '/')
        path.length = 0;
    if (path.bytes && (path.length == 0 || (path.bytes[0] == '/' && path.bytes[path.length - 1] != '/' &&
                                            !memchr(path.bytes, '\0', path.length))))
        return path;
    jute_fail(in, "a path is malformed");
    return (struct span){"", 0};
}

struct span jute_acl(struct jute *in)
{
    const char *start = in->at;
    for (size_t left = jute_count(in); left > 0 && !in->fault; left--) {
        jute_int(in);
        jute_buffer(in);
        jute_buffer(in);
    }
    return (struct span){start, (size_t)(in->at - start)};
}

static const char *take_string(struct arena *arena, struct jute *in)
{
    struct span text = jute_buffer(in);
    return text.bytes ? arena_strndup(arena, text.bytes, text.length) : "";
}

const struct acl *jute_decode_acl(struct arena *arena, struct span encoded)
{
    struct jute in = {.at = encoded.bytes, .end = encoded.bytes + encoded.length};
    struct acl *acl = ARENA_NEW(arena, struct acl, 1);
    for (size_t left = jute_count(&in); left > 0 && !in.fault; left--) {
        struct acl_entry entry = {.permissions = jute_int(&in)};
        entry.scheme = take_string(arena, &in);
        entry.id = take_string(arena, &in);
        VEC_PUSH(arena, acl, entry);
    }
    return acl->count ? acl : NULL;
}

void jute_file_header(struct jute *in, const char *magic)
{
    if (in->end - in->at >= MAGIC_SIZE && memcmp(in->at, magic, MAGIC_SIZE) != 0)
        jute_fail(in, "it does not begin as such a file of ZooKeeper does");
    jute_take(in, MAGIC_SIZE);
    if (jute_int(in) != FILE_VERSION)
        jute_fail(in, "its format version is not 2");
    jute_long(in);
}
