#include "store/holds.h"

#include "format/znodes/run_record.h"
#include "model/paths.h"

static bool take_hold(struct arena *arena, const struct source *source, const struct znode *node, struct holds *holds,
                      struct error *err)
{
    struct override hold;
    if (node->status != ZNODE_FOUND)
        return node->status == ZNODE_MISSING || source_denied(source, node->path, err);
    if (!decode_override(arena, node, &hold, err)) {
        err->kind = ERR_REFUSED;
        error_fill_place(err, "%s", node->path);
        return error_hint(err, "set that topic's retention with kafka-configs.sh, and delete this znode");
    }
    hold.entity = topic_entity(arena, node->path + strlen(PATH_HOLDS "/"));
    VEC_PUSH(arena, holds, hold);
    return true;
}

bool holds_load(struct arena *arena, const struct source *source, struct holds *holds, struct error *err)
{
    struct znode listing = {.path = PATH_HOLDS};
    *holds = (struct holds){0};
    if (!source_read(arena, source, &(struct read){.nodes = &listing, .count = 1, .parts = READ_CHILDREN}, err))
        return false;
    if (listing.status == ZNODE_DENIED)
        return source->tolerant || source_denied(source, listing.path, err);
    VEC(struct znode) nodes = {0};
    VEC_EACH (topic, &listing.children)
        VEC_PUSH(arena, &nodes, (struct znode){.path = arena_printf(arena, HOLD_PATH, *topic)});
    struct read read = {.nodes = nodes.items, .count = nodes.count, .parts = READ_DATA};
    if (nodes.count > 0 && !source_read(arena, source, &read, err))
        return false;
    struct error ignored;
    VEC_EACH (node, &nodes)
        if (!take_hold(arena, source, node, holds, source->tolerant ? &ignored : err) && !source->tolerant)
            return false;
    return true;
}
