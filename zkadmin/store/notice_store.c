#include "store/notice_store.h"

#include "model/paths.h"
#include "store/commit.h"

enum { DELETIONS_IN_ONE_WRITE = 1000, ANY_VERSION = -1 };

static const struct notice_folder known[] = {
    {.path = PATH_CONFIG_CHANGES},
    {.path = PATH_ACL_CHANGES},
    {.path = PATH_PREFIXED_ACL_CHANGES},
    {PATH_ISR_NOTICES, .for_controller = true},
    {PATH_LOG_DIR_NOTICES, .for_controller = true},
};

static bool read_one(struct arena *arena, struct zk *zk, struct znode *node, unsigned parts, struct error *err)
{
    return zk_read(zk, arena, &(struct read){.nodes = node, .count = 1, .parts = parts}, err);
}

static bool find_oldest(struct arena *arena, struct zk *zk, struct notice_folder *folder, struct error *err)
{
    struct znode listing = {.path = folder->path};
    if (!read_one(arena, zk, &listing, READ_CHILDREN, err))
        return false;
    if (listing.children.count == 0)
        return true;
    struct znode oldest = {.path = arena_printf(arena, "%s/%s", folder->path, listing.children.items[0])};
    bool ok = read_one(arena, zk, &oldest, 0, err);
    folder->oldest_ms = oldest.created_ms;
    return ok;
}

bool notice_folders_load(struct arena *arena, struct zk *zk, struct notice_folders *folders, struct error *err)
{
    struct znode nodes[COUNT_OF(known)];
    for (size_t i = 0; i < COUNT_OF(known); i++)
        nodes[i] = (struct znode){.path = known[i].path};
    if (!zk_read(zk, arena, &(struct read){.nodes = nodes, .count = COUNT_OF(nodes)}, err))
        return false;
    *folders = (struct notice_folders){0};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        struct notice_folder folder = known[i];
        folder.count = (size_t)nodes[i].child_count;
        if (folder.for_controller && folder.count > 0 && folder.count <= FEW_NOTICES_TO_LIST &&
            !find_oldest(arena, zk, &folder, err))
            return false;
        VEC_PUSH(arena, folders, folder);
    }
    return true;
}

static enum commit delete_children(struct arena *arena, struct zk *zk, const char *path, struct error *err)
{
    struct znode listing = {.path = path};
    if (!read_one(arena, zk, &listing, READ_CHILDREN, err))
        return COMMIT_FAILED;
    enum commit result = COMMIT_APPLIED;
    for (size_t next = 0; next < listing.children.count && result == COMMIT_APPLIED;) {
        struct txn txn = {0};
        for (; next < listing.children.count && txn.count < DELETIONS_IN_ONE_WRITE; next++)
            txn_delete(arena, &txn, arena_printf(arena, "%s/%s", path, listing.children.items[next]), ANY_VERSION);
        result = store_commit(arena, zk, &txn, err);
    }
    return result;
}

bool notice_folder_clear(struct zk *zk, const struct notice_folder *folder, struct error *err)
{
    enum commit result;
    int setbacks = 0;
    do {
        struct arena *scratch = arena_new();
        result = delete_children(scratch, zk, folder->path, err);
        arena_free(scratch);
    } while (commit_again(&setbacks, result, err));
    return result == COMMIT_APPLIED;
}
