#include "world_replicas.h"

#include "sim_scan.h"

#include <string.h>

void replicas_append(struct replicas *list, int id)
{
    if (!(list->set & ONLY(id)))
        list->at[list->count++] = id;
    list->set |= ONLY(id);
}

struct replicas replicas_joined(struct replicas first, struct replicas then, broker_set among)
{
    for (int i = 0; i < then.count; i++)
        if (among & ONLY(then.at[i]))
            replicas_append(&first, then.at[i]);
    return first;
}

struct replicas replicas_in_order(broker_set set)
{
    struct replicas list = {0};
    for (int id = 1; id <= WORLD_BROKERS; id++)
        if (set & ONLY(id))
            replicas_append(&list, id);
    return list;
}

struct replicas replicas_from_json(const char *array)
{
    struct replicas list = {0};
    SCAN_EACH(item, array)
    {
        int64_t id = scan_number(item, 0);
        if (id < 1 || id > WORLD_BROKERS || list.set & ONLY(id))
            return (struct replicas){0};
        replicas_append(&list, (int)id);
    }
    return list;
}

bool replicas_equal(struct replicas a, struct replicas b)
{
    return a.count == b.count && memcmp(a.at, b.at, (size_t)a.count * sizeof *a.at) == 0;
}

const char *replicas_text(struct arena *arena, struct replicas replicas)
{
    char *text = ARENA_NEW(arena, char, 2 * WORLD_BROKERS);
    for (int i = 0; i < replicas.count; i++) {
        text[2 * i] = (char)('0' + replicas.at[i]);
        text[2 * i + 1] = i + 1 < replicas.count ? ',' : '\0';
    }
    return text;
}
