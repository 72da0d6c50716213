#include "store/source.h"

bool source_read(struct arena *arena, const struct source *source, const struct read *read, struct error *err)
{
    if (source->zk) {
        struct read live = *read;
        if (source->watching)
            live.parts |= READ_WATCH;
        return zk_read(source->zk, arena, &live, err);
    }
    for (size_t i = 0; i < read->count; i++) {
        snapshot_answer(arena, source->snapshot, &read->nodes[i], read->parts);
        if (read->on_answer)
            read->on_answer(read->context, i);
    }
    return true;
}

bool source_read_one(struct arena *arena, const struct source *source, const char *path, unsigned parts,
                     struct znode *node, struct error *err)
{
    *node = (struct znode){.path = path};
    if (!source_read(arena, source, &(struct read){.nodes = node, .count = 1, .parts = parts}, err))
        return false;
    return node->status != ZNODE_DENIED || source_denied(source, path, err);
}

bool source_denied(const struct source *source, const char *path, struct error *err)
{
    if (!source->zk) {
        error_set(err, ERR_UNREACHABLE, "%s: %s could not be read when this snapshot was taken", source->snapshot->file,
                  path);
        return error_hint(err, "use a snapshot that was taken with credentials (--config FILE)");
    }
    error_set(err, ERR_UNREACHABLE, "%s: access denied", path);
    return error_hint(err, "give credentials that may read it with --config FILE; ZooKeeper takes a wrong digest "
                           "password for another identity");
}
