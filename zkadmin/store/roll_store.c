#include "store/roll_store.h"

#include "format/znodes/roll_record.h"
#include "model/paths.h"

enum { MOST_ROLLS_KEPT = 50 }; /* a year of weekly restarts, and a few kB each at most */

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

/* Oldest first. */
static bool list_history(struct arena *arena, const struct source *source, struct znode *folder, struct error *err)
{
    if (!source_read_one(arena, source, PATH_ROLLS, READ_CHILDREN | READ_FRESH, folder, err))
        return false;
    names_sort_unique(&folder->children);
    return true;
}

bool txn_archive_roll(struct arena *arena, struct zk *zk, struct txn *txn, const struct roll *roll, struct error *err)
{
    struct znode folder;
    if (!list_history(arena, &(struct source){.zk = zk}, &folder, err))
        return false;
    if (folder.status == ZNODE_MISSING)
        txn_create(arena, txn, OP_CREATE, PATH_ROLLS, NULL);
    for (size_t i = 0; i + MOST_ROLLS_KEPT <= folder.children.count; i++)
        txn_delete(arena, txn, path_of_child(arena, PATH_ROLLS, folder.children.items[i]), 0);
    txn_create(arena, txn, OP_CREATE_SEQUENTIAL, PATH_ROLLS "/roll-", encode_roll(arena, roll));
    return true;
}

bool roll_load_history(struct arena *arena, const struct source *source, struct rolls *rolls, struct error *err)
{
    struct znode folder;
    *rolls = (struct rolls){0};
    if (!list_history(arena, source, &folder, err))
        return false;
    size_t count = folder.children.count;
    struct znode *nodes = ARENA_NEW(arena, struct znode, count);
    for (size_t i = 0; i < count; i++)
        nodes[i].path = path_of_child(arena, PATH_ROLLS, folder.children.items[count - 1 - i]);
    if (count > 0 &&
        !source_read(arena, source, &(struct read){.nodes = nodes, .count = count, .parts = READ_DATA}, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct roll roll;
        if (nodes[i].status == ZNODE_FOUND && decode_roll(arena, &nodes[i], &roll, &(struct error){0}))
            VEC_PUSH(arena, rolls, roll);
    }
    return true;
}
