#include "model/txn.h"

#include <string.h>

enum { OP_OVERHEAD = 64 };

void txn_add(struct arena *arena, struct txn *txn, struct op op)
{
    VEC_PUSH(arena, txn, op);
    txn->bytes += OP_OVERHEAD + strlen(op.path) + op.length;
}

void txn_check(struct arena *arena, struct txn *txn, const char *path, int32_t version)
{
    txn_add(arena, txn, (struct op){.kind = OP_CHECK, .path = path, .version = version});
}

void txn_set(struct arena *arena, struct txn *txn, const char *path, int32_t version, const char *text)
{
    size_t length = text ? strlen(text) : 0;
    txn_add(arena, txn, (struct op){.kind = OP_SET, .path = path, .version = version, .data = text, .length = length});
}

void txn_delete(struct arena *arena, struct txn *txn, const char *path, int32_t version)
{
    txn_add(arena, txn, (struct op){.kind = OP_DELETE, .path = path, .version = version});
}

void txn_create(struct arena *arena, struct txn *txn, enum op_kind kind, const char *path, const char *text)
{
    txn_add(arena, txn, (struct op){.kind = kind, .path = path, .data = text, .length = text ? strlen(text) : 0});
}

bool op_creates(const struct op *op)
{
    return op->kind == OP_CREATE || op->kind == OP_CREATE_EPHEMERAL || op->kind == OP_CREATE_SEQUENTIAL;
}

const char *op_text(struct arena *arena, const struct op *op)
{
    if (op_creates(op))
        return arena_printf(arena, "create %s (%zu bytes)", op->path, op->length);
    if (op->kind == OP_SET)
        return arena_printf(arena, "set %s (%zu bytes)", op->path, op->length);
    return arena_printf(arena, "%s %s", op->kind == OP_DELETE ? "delete" : "check", op->path);
}
