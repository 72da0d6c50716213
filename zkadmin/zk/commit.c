/* A transaction as one multi request, and what its answer means. */
#include "zk/link.h"
#include "zk/zk.h"

#include <string.h>

/* One byte more, and the server hangs up without a word. */
enum { REQUEST_LIMIT = 1048575 };
/* Upper bounds on what the wire adds to the strings. */
enum { REQUEST_OVERHEAD = 17, OP_OVERHEAD = 25, ACL_ENTRY_OVERHEAD = 12 };

static const struct ACL_vector *library_acl(struct arena *arena, const struct acl *acl)
{
    if (!acl)
        return &ZOO_OPEN_ACL_UNSAFE;
    struct ACL_vector *vector = ARENA_NEW(arena, struct ACL_vector, 1);
    vector->data = ARENA_NEW(arena, struct ACL, acl->count);
    VEC_EACH (entry, acl)
        vector->data[vector->count++] = (struct ACL){entry->permissions, {(char *)entry->scheme, (char *)entry->id}};
    return vector;
}

static size_t acl_bytes(const struct ACL_vector *acl)
{
    size_t bytes = 0;
    for (int i = 0; i < acl->count; i++)
        bytes += ACL_ENTRY_OVERHEAD + strlen(acl->data[i].id.scheme) + strlen(acl->data[i].id.id);
    return bytes;
}

/* Gives its size on the wire. */
static size_t translate(struct zk *zk, struct arena *arena, const struct op *op, zoo_op_t *out)
{
    const char *path = arena_strdup(arena, link_path(zk, op->path));
    size_t bytes = OP_OVERHEAD + strlen(path) + op->length;
    int length = op->data ? (int)op->length : -1;
    if (op->kind == OP_CHECK) {
        zoo_check_op_init(out, path, op->version);
    } else if (op->kind == OP_SET) {
        zoo_set_op_init(out, path, op->data, length, op->version, NULL);
    } else if (op->kind == OP_DELETE) {
        zoo_delete_op_init(out, path, op->version);
    } else {
        int mode = op->kind == OP_CREATE_EPHEMERAL    ? ZOO_EPHEMERAL
                   : op->kind == OP_CREATE_SEQUENTIAL ? ZOO_SEQUENCE
                                                      : 0;
        const struct ACL_vector *acl = library_acl(arena, op->acl);
        zoo_create_op_init(out, path, op->data, length, acl, mode, NULL, 0);
        bytes += acl_bytes(acl);
    }
    return bytes;
}

static const char *conflict_text(int code, const struct op *op)
{
    switch (code) {
    case ZBADVERSION:
        return "it has changed since it was read";
    case ZNODEEXISTS:
        return "it exists already";
    case ZNOTEMPTY:
        return "it has children";
    case ZNONODE:
        return op_creates(op) ? "its parent does not exist" : "it does not exist";
    default:
        return NULL;
    }
}

static enum commit denied(const struct zk *zk, const struct op *op, struct error *err)
{
    const struct connection *as = &zk->connection;
    const char *verb = op_creates(op)          ? "create"
                       : op->kind == OP_DELETE ? "delete"
                       : op->kind == OP_SET    ? "write"
                                               : "read";
    error_set(err, ERR_UNREACHABLE, "%s: access denied: ZooKeeper does not let us %s it", op->path, verb);
    err->denied = true;
    if (as->digest)
        error_hint(err, "check `digest` in the --config file: ZooKeeper takes a wrong password for another identity");
    else
        error_hint(err, "give credentials that its ACL allows, with --config: see docs/reference/security.md");
    return COMMIT_FAILED;
}

static enum commit judge_answer(struct zk *zk, int code, const struct op *blamed, struct error *err)
{
    if (link_was_lost(zk, code)) {
        error_set(err, ERR_UNREACHABLE, "the connection to ZooKeeper at %s was lost during a write",
                  zk->connection.hosts);
        error_hint(err, "the write was applied whole or not at all: run the command again");
        return COMMIT_UNKNOWN;
    }
    zk->silent_ms = 0;
    if (code == ZOK)
        return COMMIT_APPLIED;
    zk->was_denied |= code == ZNOAUTH;
    if (code == ZNOAUTH)
        return denied(zk, blamed, err);
    const char *conflict = conflict_text(code, blamed);
    if (conflict) {
        error_set(err, ERR_REFUSED, "%s: %s", blamed->path, conflict);
        error_hint(err, "someone else is changing the cluster; nothing of this step was written, so try again");
        return COMMIT_CONFLICT;
    }
    link_refused(zk, code, blamed->path, err);
    /* Codes above ZAPIERROR are the library's own failures, which may come after the request went out. */
    return code > ZAPIERROR && code != ZBADARGUMENTS ? COMMIT_UNKNOWN : COMMIT_FAILED;
}

static enum commit submit(struct zk *zk, const struct txn *txn, const zoo_op_t *ops, struct error *err)
{
    VEC_EACH (op, txn)
        zk->has_ephemerals |= op->kind == OP_CREATE_EPHEMERAL;
    while (link_ready(zk, err)) {
        uint64_t number = zk->next_number++;
        int code = session_submit(zk->session, number, ops, txn->count);
        if (code == ZOK) {
            size_t failed_op = 0;
            code = link_await(zk, number, &failed_op);
            return judge_answer(zk, code, &txn->items[failed_op < txn->count ? failed_op : 0], err);
        }
        if (!link_was_lost(zk, code)) { /* either way, nothing was sent */
            error_set(err, ERR_REFUSED, "a write holds a path that ZooKeeper does not allow (%s)", zerror(code));
            break;
        }
    }
    return COMMIT_FAILED;
}

enum commit zk_commit(struct zk *zk, const struct txn *txn, struct error *err)
{
    if (txn->count == 0)
        return COMMIT_APPLIED;
    struct arena *scratch = arena_new();
    zoo_op_t *ops = ARENA_NEW(scratch, zoo_op_t, txn->count);
    size_t bytes = REQUEST_OVERHEAD;
    for (size_t i = 0; i < txn->count; i++)
        bytes += translate(zk, scratch, &txn->items[i], &ops[i]);

    enum commit outcome = COMMIT_FAILED;
    if (bytes <= REQUEST_LIMIT) {
        outcome = submit(zk, txn, ops, err);
    } else {
        error_set(err, ERR_REFUSED, "%s: a write of %zu bytes is over ZooKeeper's limit of %d",
                  txn->items[txn->count - 1].path, bytes, REQUEST_LIMIT);
        error_hint(err, "take fewer partitions at a time");
    }
    arena_free(scratch);
    return outcome;
}
