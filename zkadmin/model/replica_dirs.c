#include "model/replica_dirs.h"

void dirs_add(struct arena *arena, struct replica_dirs **dirs, broker_id broker, const char *path)
{
    if (!*dirs)
        *dirs = ARENA_NEW(arena, struct replica_dirs, 1);
    VEC_PUSH(arena, *dirs, (struct replica_dir){broker, path});
}

const char *dirs_text(struct arena *arena, const struct replica_dirs *dirs)
{
    struct text text = {0};
    VEC_EACH (dir, dirs)
        text_printf(arena, &text, "%s%d:%s", text.count ? "," : "", dir->broker, dir->path);
    return text_string(&text);
}

const char *dirs_path(const struct replica_dirs *dirs, broker_id broker)
{
    for (size_t i = 0; dirs && i < dirs->count; i++)
        if (dirs->items[i].broker == broker)
            return dirs->items[i].path;
    return NULL;
}

bool dirs_are_required(const struct replica_dirs *dirs)
{
    return dirs && !dirs->optional;
}

bool dirs_require_the_same(const struct replica_dirs *a, const struct replica_dirs *b)
{
    if (!dirs_are_required(a) || !dirs_are_required(b))
        return dirs_are_required(a) == dirs_are_required(b);
    VEC_EACH (dir, a)
        if (!text_equal(dirs_path(b, dir->broker), dir->path))
            return false;
    return a->count == b->count;
}

int disk_move_compare(const void *left, const void *right)
{
    struct disk_move a, b;
    memcpy(&a, left, offsetof(struct disk_move, from));
    memcpy(&b, right, offsetof(struct disk_move, from));
    int order = strcmp(a.topic, b.topic);
    return order ? order : a.partition != b.partition ? COMPARE(a.partition, b.partition) : COMPARE(a.broker, b.broker);
}

bool disk_moves_use_broker(const struct disk_moves *moves, broker_id broker)
{
    VEC_EACH (move, moves)
        if (move->broker == broker)
            return true;
    return false;
}

const char *disk_moves_text(struct arena *arena, const struct disk_moves *moves)
{
    enum { MOST_SHOWN = 2 };
    const char *shown[MOST_SHOWN] = {0};
    for (size_t i = 0; i < moves->count && i < MOST_SHOWN; i++) {
        const struct disk_move *move = &moves->items[i];
        shown[i] =
            arena_printf(arena, "%s-%d on broker %d to %s", move->topic, move->partition, move->broker, move->to);
    }
    return names_text(arena, &(struct names){.items = shown, .count = moves->count}, MOST_SHOWN);
}
