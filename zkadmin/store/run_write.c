#include "store/run_write.h"

#include "format/znodes/run_record.h"
#include "model/paths.h"
#include "store/source.h"
#include "store/write.h"

#include <string.h>

enum { NEVER_CHANGED = 0 }; /* the version of a znode that is only ever created and deleted */

void txn_put_head(struct arena *arena, struct txn *txn, const struct run *run, const struct run_head *head)
{
    if (run->exists)
        txn_set(arena, txn, PATH_RUN, run->version, encode_run_head(arena, head));
    else
        txn_create(arena, txn, OP_CREATE, PATH_RUN, encode_run_head(arena, head));
}

void txn_take_lock(struct arena *arena, struct txn *txn, const struct run *run, const struct holder *holder)
{
    if (run->lock.token)
        txn_release_lock(arena, txn);
    txn_create(arena, txn, OP_CREATE_EPHEMERAL, PATH_LOCK, encode_holder(arena, holder));
}

void txn_release_lock(struct arena *arena, struct txn *txn)
{
    txn_delete(arena, txn, PATH_LOCK, NEVER_CHANGED);
}

static const char *override_path(struct arena *arena, const char *entity)
{
    int kind_length = (int)strcspn(entity, "/");
    return arena_printf(arena, PATH_OVERRIDES "/%.*s:%s", kind_length, entity, entity + kind_length + 1);
}

void txn_put_override(struct arena *arena, struct txn *txn, const struct run *run, const struct override *override)
{
    const char *path = override_path(arena, override->entity);
    if (run_override(run, override->entity))
        txn_set(arena, txn, path, override->version, encode_override(arena, override));
    else
        txn_create(arena, txn, OP_CREATE, path, encode_override(arena, override));
}

void txn_delete_override(struct arena *arena, struct txn *txn, const struct override *override)
{
    txn_delete(arena, txn, override_path(arena, override->entity), override->version);
}

bool txn_add_missing_folders(struct arena *arena, struct zk *zk, struct txn *txn, struct error *err)
{
    return txn_ensure_folder(arena, zk, txn, PATH_ZKADMIN, err) && txn_ensure_folder(arena, zk, txn, PATH_RUNS, err) &&
           txn_ensure_folder(arena, zk, txn, PATH_OVERRIDES, err) && txn_ensure_broker_configs(arena, zk, txn, err);
}

void txn_create_run_folder(struct arena *arena, struct txn *txn, const char *id)
{
    txn_create(arena, txn, OP_CREATE, arena_printf(arena, RUN_PATH, id), NULL);
}

void txn_create_chunk(struct arena *arena, struct txn *txn, const char *id, size_t index, const char *text)
{
    txn_create(arena, txn, OP_CREATE, arena_printf(arena, RUN_CHUNK_PATH, id, index), text);
}

void txn_archive_head(struct arena *arena, struct txn *txn, const struct run_head *head)
{
    struct run_head archived = *head;
    archived.batch = (struct batch){0};
    archived.pacing.retention_topics = (struct names){0};
    txn_create(arena, txn, OP_CREATE, arena_printf(arena, RUN_HEAD_PATH, head->id), encode_run_head(arena, &archived));
}

bool txn_prune_runs(struct arena *arena, struct zk *zk, struct txn *txn, const struct names *kept, struct error *err)
{
    struct source source = {.zk = zk};
    struct znode runs, folder;
    if (!source_read_one(arena, &source, PATH_RUNS, READ_CHILDREN, &runs, err))
        return false;
    VEC_EACH (id, &runs.children) {
        if (names_contain(kept, *id) || txn->bytes > TXN_BYTE_LIMIT / 2)
            continue;
        if (!source_read_one(arena, &source, arena_printf(arena, RUN_PATH, *id), READ_CHILDREN, &folder, err))
            return false;
        VEC_EACH (child, &folder.children)
            txn_delete(arena, txn, arena_printf(arena, "%s/%s", folder.path, *child), NEVER_CHANGED);
        txn_delete(arena, txn, folder.path, NEVER_CHANGED);
    }
    return true;
}
