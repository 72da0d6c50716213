#include "store/access_load.h"

#include "format/znodes/access.h"

const struct snapshot *load_access(struct arena *arena, const struct source *source, struct error *err)
{
    if (!source->zk)
        return source->snapshot;
    struct snapshot *snapshot = ARENA_NEW(arena, struct snapshot, 1);
    VEC(struct znode) level = {0};
    for (size_t i = 0; i < COUNT_OF(access_folders); i++)
        VEC_PUSH(arena, &level, (struct znode){.path = access_folders[i]});
    while (level.count > 0) {
        if (!zk_read(source->zk, arena, &(struct read){.nodes = level.items, .count = level.count, .parts = READ_DATA},
                     err))
            return NULL;
        VEC(struct znode) parents = {0};
        VEC_EACH (node, &level) {
            if (node->status != ZNODE_MISSING)
                VEC_PUSH(arena, &snapshot->znodes, *node);
            if (node->child_count > 0)
                VEC_PUSH(arena, &parents, (struct znode){.path = node->path});
        }
        struct read listing = {.nodes = parents.items, .count = parents.count, .parts = READ_CHILDREN};
        if (parents.count > 0 && !zk_read(source->zk, arena, &listing, err))
            return NULL;
        level.count = 0;
        VEC_EACH (parent, &parents)
            VEC_EACH (name, &parent->children)
                VEC_PUSH(arena, &level, (struct znode){.path = arena_printf(arena, "%s/%s", parent->path, *name)});
    }
    snapshot_sort(snapshot);
    return snapshot;
}
