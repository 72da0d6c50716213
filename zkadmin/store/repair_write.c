#include "store/repair_write.h"

#include "model/paths.h"
#include "store/source.h"

/* Beyond the notices that the snapshot's configs account for: years of throttles and of changes by hand. */
enum { NOTICE_MARGIN = 20000 };

/* The ACL of /config lets anyone read, and Kafka does not for the folders that hold secrets. */
static const struct acl *without_world(struct arena *arena, const struct acl *acl)
{
    struct acl *kept = ARENA_NEW(arena, struct acl, 1);
    VEC_EACH (entry, acl)
        if (!text_equal(entry->scheme, "world"))
            VEC_PUSH(arena, kept, *entry);
    return kept->count > 0 ? kept : acl;
}

/* Leaves NULL for the parent's. */
static bool choose_acl(const struct repair_writer *w, struct op *op)
{
    const struct acl *acl = op->kind == OP_CREATE && !path_within(op->path, PATH_ZKADMIN)
                                ? snapshot_acl(w->arena, w->saved, op->path)
                                : NULL;
    if (acl && !acl_is_masked(acl)) {
        const struct znode *own = snapshot_find(w->saved, op->path);
        op->acl = path_is_private(op->path) && !(own && own->acl) ? without_world(w->arena, acl) : acl;
    }
    if (!acl || op->acl || !path_is_private(op->path) || path_is_private(path_parent(w->arena, op->path)))
        return true;
    error_fill(w->err, ERR_UNREACHABLE, "%s holds secrets, and the snapshot does not show its ACL", op->path);
    return error_hint(w->err, "use a snapshot that was taken with ADMIN permission, or from ZooKeeper's files");
}

/* Those that the writes neither find nor create themselves; sorted. */
static bool find_missing_parents(const struct repair_writer *w, const struct planned_write *writes, size_t count,
                                 struct names *missing)
{
    struct names parents = {0}, created = {0};
    for (size_t i = 0; i < count; i++) {
        VEC_EACH (op, &writes[i].txn) {
            if (op->kind != OP_CREATE)
                continue;
            VEC_PUSH(w->arena, &created, op->path);
            for (const char *path = op->path; (path = path_parent(w->arena, path));)
                VEC_PUSH(w->arena, &parents, path);
        }
    }
    names_sort_unique(&parents);
    names_sort_unique(&created);
    VEC(struct znode) nodes = {0};
    VEC_EACH (path, &parents)
        if (!names_contain(&created, *path))
            VEC_PUSH(w->arena, &nodes, (struct znode){.path = *path});
    if (nodes.count > 0 &&
        !zk_read(w->zk, w->arena, &(struct read){.nodes = nodes.items, .count = nodes.count, .parts = READ_DATA},
                 w->err))
        return false;
    VEC_EACH (node, &nodes)
        if (node->status == ZNODE_MISSING)
            VEC_PUSH(w->arena, missing, node->path);
    return true;
}

/* `added` has a flag for each of `missing`. */
static bool add_with_parents(const struct repair_writer *w, struct txn *txn, struct op op, const struct names *missing,
                             bool *added)
{
    struct names line = {0};
    for (const char *path = op.path; op.kind == OP_CREATE && (path = path_parent(w->arena, path));)
        VEC_PUSH(w->arena, &line, path);
    for (size_t i = line.count; i-- > 0;) {
        const char **found = VEC_SEARCH(missing, &line.items[i], compare_by_name);
        if (!found || added[found - missing->items])
            continue;
        added[found - missing->items] = true;
        struct op parent = {.kind = OP_CREATE, .path = *found};
        if (!choose_acl(w, &parent))
            return false;
        txn_add(w->arena, txn, parent);
    }
    if (!choose_acl(w, &op))
        return false;
    txn_add(w->arena, txn, op);
    return true;
}

enum commit commit_repairs(const struct repair_writer *w, const struct planned_write *writes, size_t count)
{
    struct names missing = {0};
    if (!find_missing_parents(w, writes, count, &missing))
        return COMMIT_FAILED;
    bool *added = ARENA_NEW(w->arena, bool, missing.count + 1);
    VEC(struct txn) txns = {0};
    for (size_t i = 0; i < count; i++) {
        if (txns.count == 0 || txns.items[txns.count - 1].bytes + writes[i].txn.bytes > TXN_BYTE_LIMIT / 2)
            VEC_PUSH(w->arena, &txns, (struct txn){0});
        VEC_EACH (op, &writes[i].txn)
            if (!add_with_parents(w, &txns.items[txns.count - 1], *op, &missing, added))
                return COMMIT_FAILED;
    }
    enum commit result = COMMIT_APPLIED;
    for (size_t i = 0; result == COMMIT_APPLIED && i < txns.count; i++)
        result = store_commit(w->arena, w->zk, &txns.items[i], w->err);
    return result;
}

/* Kafka announces each write of a config. */
static int64_t notices_before(const struct snapshot *saved)
{
    int64_t count = 0;
    VEC_EACH (node, &saved->znodes)
        if (path_within(node->path, PATH_CONFIG))
            count += 1 + node->version;
    return count;
}

/* A sequential znode's number is how many children its parent has ever had. No broker sees these. */
enum commit renew_config_notices(const struct repair_writer *w)
{
    static const char passing[] = PATH_CONFIG_CHANGES "/x";
    struct znode folder;
    struct planned_write creation = {0};
    txn_create(w->arena, &creation.txn, OP_CREATE, PATH_CONFIG_CHANGES, UNFINISHED_NOTICES);
    if (!source_read_one(w->arena, &(struct source){.zk = w->zk}, PATH_CONFIG_CHANGES, READ_DATA, &folder, w->err))
        return COMMIT_FAILED;
    enum commit result = folder.status == ZNODE_MISSING ? commit_repairs(w, &creation, 1) : COMMIT_APPLIED;
    struct txn txn = {0};
    while (txn.bytes < TXN_BYTE_LIMIT / 2) {
        txn_create(w->arena, &txn, OP_CREATE, passing, NULL);
        txn_delete(w->arena, &txn, passing, 0);
    }
    for (int64_t left = notices_before(w->saved) + NOTICE_MARGIN; result == COMMIT_APPLIED && left > 0;
         left -= (int64_t)txn.count / 2)
        result = store_commit(w->arena, w->zk, &txn, w->err);
    txn = (struct txn){0};
    txn_set(w->arena, &txn, PATH_CONFIG_CHANGES, folder.version, NULL);
    return result == COMMIT_APPLIED ? store_commit(w->arena, w->zk, &txn, w->err) : result;
}

enum commit open_repair(const struct repair_writer *w)
{
    struct znode record;
    struct planned_write write = {0};
    if (!source_read_one(w->arena, &(struct source){.zk = w->zk}, PATH_REPAIR, READ_DATA, &record, w->err))
        return COMMIT_FAILED;
    if (record.status == ZNODE_FOUND)
        txn_set(w->arena, &write.txn, PATH_REPAIR, record.version, NULL);
    txn_create(w->arena, &write.txn, OP_CREATE, PATH_OPEN_REPAIR, NULL);
    return commit_repairs(w, &write, 1);
}

/* Nobody sees the inside of a transaction, so only its last write of a state needs the data. */
enum commit raise_versions(struct zk *zk, const struct znode *states, const int32_t *wanted, size_t count,
                           struct error *err)
{
    struct arena *scratch = arena_new();
    struct txn txn = {0};
    enum commit result = COMMIT_APPLIED;
    for (size_t i = 0; result == COMMIT_APPLIED && i < count; i++) {
        for (int32_t version = states[i].version; result == COMMIT_APPLIED && version < wanted[i]; version++) {
            bool is_full = txn.bytes > TXN_BYTE_LIMIT / 2;
            txn_set(scratch, &txn, states[i].path, version,
                    is_full || version + 1 == wanted[i] ? states[i].data : NULL);
            if (is_full) {
                result = zk_commit(zk, &txn, err);
                arena_reset(scratch);
                txn = (struct txn){0};
            }
        }
    }
    if (result == COMMIT_APPLIED && txn.count > 0)
        result = zk_commit(zk, &txn, err);
    arena_free(scratch);
    return result;
}
