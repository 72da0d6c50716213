#include "store/commit.h"

#include "base/clock.h"
#include "model/paths.h"
#include "store/source.h"

#include <string.h>

enum { PERMISSION_WRITE = 2, PERMISSION_CREATE = 4, IMPOSSIBLE_VERSION = INT32_MAX };

/* Our own tree follows /admin, since the root is often open to all: whoever can edit a run can move partitions. */
static const char *acl_model_for(struct arena *arena, const char *path)
{
    if (strcmp(path, PATH_ZKADMIN) == 0)
        return PATH_ADMIN;
    size_t length = (size_t)(strrchr(path, '/') - path);
    return length ? arena_strndup(arena, path, length) : "/";
}

struct known_acls {
    VEC_FIELDS(struct znode);
};

static const struct acl *find_acl(const struct known_acls *known, const char *path)
{
    VEC_EACH (node, known)
        if (strcmp(node->path, path) == 0)
            return node->acl;
    return NULL;
}

static const struct acl *read_acl(struct arena *arena, struct zk *zk, const char *path, struct error *err)
{
    struct znode node;
    if (!source_read_one(arena, &(struct source){.zk = zk}, path, READ_ACL, &node, err))
        return NULL;
    if (node.status == ZNODE_MISSING) {
        error_set(err, ERR_REFUSED, "%s does not exist", path);
        error_hint(err, "Kafka's znodes are created by a broker as it starts; check the chroot in --zookeeper");
        return NULL;
    }
    if (acl_is_masked(node.acl)) {
        error_set(err, ERR_UNREACHABLE, "%s: access denied to its ACL, which new znodes below it must copy", path);
        error_hint(err, "give credentials with ADMIN permission on it, or ZooKeeper's superuser, in --config FILE");
        return NULL;
    }
    return node.acl;
}

enum commit store_commit(struct arena *arena, struct zk *zk, struct txn *txn, struct error *err)
{
    struct known_acls known = {0};
    VEC_EACH (op, txn) {
        if (op_creates(op) && !op->acl) {
            const char *model = acl_model_for(arena, op->path);
            if (!(op->acl = find_acl(&known, model))) {
                if (!(op->acl = read_acl(arena, zk, model, err))) {
                    err->denied = !err->may_pass;
                    return COMMIT_FAILED;
                }
                VEC_PUSH(arena, &known, (struct znode){.path = model, .acl = op->acl});
            }
        }
        if (op->kind == OP_CREATE)
            VEC_PUSH(arena, &known, (struct znode){.path = op->path, .acl = op->acl});
    }
    return zk_commit(zk, txn, err);
}

bool commit_again(int *setbacks, enum commit result, struct error *err)
{
    enum { MOST_SETBACKS = 100, SETBACK_REST_MS = 10 };
    if (result == COMMIT_APPLIED || result == COMMIT_FAILED || ++*setbacks >= MOST_SETBACKS) {
        *setbacks = 0;
        return false;
    }
    *err = (struct error){0};
    clock_sleep(*setbacks * SETBACK_REST_MS);
    return true;
}

static bool open_to_all(const struct acl *acl, int32_t permission)
{
    VEC_EACH (entry, acl)
        if (strcmp(entry->scheme, "world") == 0 && (entry->permissions & permission))
            return true;
    return false;
}

static const char *access_key(struct arena *arena, const struct acl *acl, int32_t permission)
{
    struct text key = {0};
    text_printf(arena, &key, "%d", permission);
    VEC_EACH (entry, acl)
        text_printf(arena, &key, " %s:%s:%d", entry->scheme, entry->id, entry->permissions);
    return key.items;
}

/* Only the server knows who we are, so ask it with a transaction that must fail: on access, or else on its version. */
static enum commit probe(struct arena *arena, struct zk *zk, const struct znode *node, int32_t permission,
                         struct error *err)
{
    struct txn txn = {0};
    if (permission == PERMISSION_CREATE) {
        const char *child = arena_printf(arena, "%s/zkadmin-probe", strcmp(node->path, "/") == 0 ? "" : node->path);
        txn_add(arena, &txn, (struct op){.kind = OP_CREATE, .path = child, .acl = node->acl});
    } else {
        txn_set(arena, &txn, node->path, IMPOSSIBLE_VERSION, NULL);
    }
    txn_check(arena, &txn, node->path, IMPOSSIBLE_VERSION - 1);
    return zk_commit(zk, &txn, err);
}

static bool asks_to_create(const char *path)
{
    return path[strlen(path) - 1] == '/';
}

bool store_find_unwritable(struct arena *arena, struct zk *zk, const struct names *paths, struct names *unwritable,
                           struct error *err)
{
    struct znode *nodes = ARENA_NEW(arena, struct znode, paths->count);
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        nodes[i].path = asks_to_create(path) && path[1] ? arena_strndup(arena, path, strlen(path) - 1) : path;
    }
    if (!zk_read(zk, arena, &(struct read){.nodes = nodes, .count = paths->count, .parts = READ_ACL}, err))
        return false;

    struct names allowed = {0}, denied = {0}; /* one probe serves all znodes with the same ACL */
    for (size_t i = 0; i < paths->count; i++) {
        int32_t permission = asks_to_create(paths->items[i]) ? PERMISSION_CREATE : PERMISSION_WRITE;
        if (nodes[i].status == ZNODE_DENIED)
            VEC_PUSH(arena, unwritable, nodes[i].path);
        if (nodes[i].status != ZNODE_FOUND || open_to_all(nodes[i].acl, permission))
            continue;
        const char *key = access_key(arena, nodes[i].acl, permission);
        if (!names_contain(&allowed, key) && !names_contain(&denied, key)) {
            struct error answer;
            struct names *verdict =
                probe(arena, zk, &nodes[i], permission, &answer) == COMMIT_FAILED ? &denied : &allowed;
            VEC_PUSH(arena, verdict, key);
            names_sort_unique(verdict);
        }
        if (names_contain(&denied, key))
            VEC_PUSH(arena, unwritable, nodes[i].path);
    }
    return true;
}
