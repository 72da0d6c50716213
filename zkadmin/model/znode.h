/* One znode as it was read, from ZooKeeper or from a snapshot. Paths are below the chroot. */
#pragma once
#include "base/text.h"

#include <stdint.h>

struct acl_entry {
    const char *scheme, *id;
    int32_t permissions; /* ZooKeeper's bits */
};

struct acl {
    VEC_FIELDS(struct acl_entry);
};

enum znode_status { ZNODE_MISSING, ZNODE_FOUND, ZNODE_DENIED };

struct znode {
    const char *path; /* the caller sets this, and a read fills the rest */
    enum znode_status status;
    bool ephemeral;
    bool never_had_children; /* only ZooKeeper itself tells that */
    const char *data;        /* NUL-terminated; NULL for null data, which is not the same as empty */
    size_t length;
    int32_t version;
    int32_t child_count;
    int64_t created_zxid, changed_zxid, created_ms, changed_ms;
    struct names children; /* sorted */
    const struct acl *acl;
};

/* What a read fills, beside the status and the numbers. */
enum read_parts {
    READ_DATA = 1,
    READ_CHILDREN = 2,
    READ_ACL = 4,
    READ_WATCH = 8,  /* also wake zk_wait when what was read changes, or a missing znode appears */
    READ_FRESH = 16, /* ask ZooKeeper even if a watch says that nothing changed, which also proves that it is there */
};

/* Many znodes, read in one pipelined go and in this order. */
struct read {
    struct znode *nodes;
    size_t count;
    unsigned parts;
    /* Optional. Called in order on the caller's thread while later answers are on their way; may use the arena. */
    void (*on_answer)(void *context, size_t index);
    void *context;
};
