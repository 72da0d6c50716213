/* Jute, the encoding of ZooKeeper's files: big-endian numbers, and a length before each string and list.
 * The first fault is kept, and `at` stays there. After it every getter gives zero or nothing. */
#pragma once
#include "model/znode.h"

#include <endian.h>

#define HINT_OTHER_SERVER "use the files of another server of the ensemble"

/* Not NUL-terminated. NULL is null, which is not the same as empty. */
struct span {
    const char *bytes;
    size_t length;
};

struct jute {
    const char *at, *end;
    const char *fault;
};

enum { FILE_HEADER_SIZE = 16 }; /* magic, version and a database id that no release sets */

static inline void jute_fail(struct jute *in, const char *fault)
{
    in->fault = in->fault ? in->fault : fault;
    in->end = in->at;
}

/* NULL after a fault. */
static inline const char *jute_take(struct jute *in, size_t size)
{
    if (size > (size_t)(in->end - in->at)) {
        jute_fail(in, "it is cut short");
        return NULL;
    }
    in->at += size;
    return in->at - size;
}

static inline int32_t jute_int(struct jute *in)
{
    uint32_t number = 0;
    const char *bytes = jute_take(in, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return (int32_t)be32toh(number);
}

static inline int64_t jute_long(struct jute *in)
{
    uint64_t number = 0;
    const char *bytes = jute_take(in, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return (int64_t)be64toh(number);
}

int64_t jute_zxid(struct jute *in);
int64_t jute_time(struct jute *in);
size_t jute_count(struct jute *in); /* of a list; null counts as empty */
struct span jute_buffer(struct jute *in);
struct span jute_path(struct jute *in); /* of a znode; the root is "" */
struct span jute_acl(struct jute *in);  /* still encoded, for jute_decode_acl */
const struct acl *jute_decode_acl(struct arena *arena, struct span encoded);
void jute_file_header(struct jute *in, const char *magic);
