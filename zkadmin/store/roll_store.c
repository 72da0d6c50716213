#include "store/roll_store.h"

#include "format/znodes/roll_record.h"
#include "model/paths.h"

bool roll_load(struct arena *arena, const struct source *source, struct roll *roll, struct error *err)
{
    struct znode node;
    *roll = (struct roll){.current.broker = NO_BROKER};
    if (!source_read_one(arena, source, PATH_ROLL, READ_DATA | READ_FRESH, &node, err))
        return false;
    if (node.status == ZNODE_MISSING || decode_roll(arena, &node, roll, err))
        return true;
    err->kind = ERR_REFUSED;
    error_place(err, "cannot use the record of an unfinished roll, " PATH_ROLL);
    return error_hint(err, "use the zkadmin that wrote it, or name the brokers that are left and add --start-over");
}

void txn_put_roll(struct arena *arena, struct txn *txn, const struct roll *roll)
{
    if (!roll->exists)
        txn_create(arena, txn, OP_CREATE, PATH_ROLL, encode_roll(arena, roll));
    else if (brokers_contain_all(roll->done, roll->brokers))
        txn_delete(arena, txn, PATH_ROLL, roll->version);
    else
        txn_set(arena, txn, PATH_ROLL, roll->version, encode_roll(arena, roll));
}
