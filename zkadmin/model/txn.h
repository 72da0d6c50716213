/* A write is data, and names the version that it was computed from. All of a transaction is applied, or none. */
#pragma once
#include "base/error.h"
#include "model/znode.h"

enum { TXN_BYTE_LIMIT = 512 * 1024 }; /* half of what ZooKeeper takes, which leaves room for chroots and ACLs */

enum op_kind { OP_CHECK, OP_SET, OP_DELETE, OP_CREATE, OP_CREATE_EPHEMERAL, OP_CREATE_SEQUENTIAL };

struct op {
    enum op_kind kind;
    const char *path;
    int32_t version;  /* not for creating */
    const char *data; /* NULL writes null data */
    size_t length;
    const struct acl *acl; /* for creating; store_commit fills a NULL with the parent's */
    const char *summary;   /* what a dry run shows of the data, which may hold secrets; or NULL */
};

struct txn {
    VEC_FIELDS(struct op);
    size_t bytes; /* about its size on the wire */
};

void txn_add(struct arena *arena, struct txn *txn, struct op op);
void txn_check(struct arena *arena, struct txn *txn, const char *path, int32_t version);
void txn_set(struct arena *arena, struct txn *txn, const char *path, int32_t version, const char *text);
void txn_delete(struct arena *arena, struct txn *txn, const char *path, int32_t version);
void txn_create(struct arena *arena, struct txn *txn, enum op_kind kind, const char *path, const char *text);

bool op_creates(const struct op *op);
const char *op_text(struct arena *arena, const struct op *op); /* one line for a dry run, without the data */

struct planned_write {
    const char *reason; /* or NULL */
    struct txn txn;
};

/* What a dry run would have written. */
struct dry_run {
    VEC_FIELDS(struct planned_write);
    const char *ending;              /* why it would not simply finish, or NULL */
    enum error_kind outcome;         /* of the real run */
    bool misses_only_deleted_topics; /* it ends all the same */
    size_t copy_batches, leader_batches;
};
