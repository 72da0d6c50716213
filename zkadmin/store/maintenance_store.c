#include "store/maintenance_store.h"

#include "format/znodes/maintenance_record.h"
#include "model/paths.h"

const struct maintenance *maintenance_load(struct arena *arena, const struct source *source, struct error *err)
{
    struct znode node;
    struct maintenance *maintenance = ARENA_NEW(arena, struct maintenance, 1);
    if (!source_read_one(arena, source, PATH_MAINTENANCE, READ_DATA | READ_FRESH, &node, err))
        return NULL;
    if (node.status == ZNODE_MISSING || decode_maintenance(arena, &node, maintenance, err))
        return maintenance;
    err->kind = ERR_REFUSED;
    error_fill_place(err, "cannot tell from " PATH_MAINTENANCE " which brokers are drained or demoted");
    error_fill_hint(err, "use the zkadmin that wrote it; if it is damaged, delete it with ZooKeeper's shell, and "
                         "repeat each `rebalance --drain` or `--demote` that still holds");
    return NULL;
}

void txn_put_maintenance(struct arena *arena, struct txn *txn, const struct maintenance *maintenance)
{
    if (maintenance && maintenance->exists)
        txn_set(arena, txn, PATH_MAINTENANCE, maintenance->version, encode_maintenance(arena, maintenance));
    else if (maintenance)
        txn_create(arena, txn, OP_CREATE, PATH_MAINTENANCE, encode_maintenance(arena, maintenance));
}
