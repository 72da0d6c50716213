#include "model/brokers.h"

#include "base/text.h"

#include <string.h>

size_t brokers_count_missing(struct broker_list list, struct broker_list wanted)
{
    size_t missing = 0;
    for (size_t i = 0; i < wanted.count; i++)
        missing += !brokers_contain(list, wanted.items[i]);
    return missing;
}

bool brokers_contain_all(struct broker_list list, struct broker_list wanted)
{
    return brokers_count_missing(list, wanted) == 0;
}

bool brokers_equal(struct broker_list a, struct broker_list b)
{
    return a.count == b.count && (a.count == 0 || memcmp(a.items, b.items, a.count * sizeof(broker_id)) == 0);
}

bool brokers_same_set(struct broker_list a, struct broker_list b)
{
    return brokers_contain_all(a, b) && brokers_contain_all(b, a);
}

broker_id brokers_first(struct broker_list list)
{
    return list.count ? list.items[0] : NO_BROKER;
}

broker_id brokers_repeated(struct broker_list list)
{
    for (size_t i = 1; i < list.count; i++)
        if (brokers_contain((struct broker_list){list.items, i}, list.items[i]))
            return list.items[i];
    return NO_BROKER;
}

bool brokers_are_legal_replicas(struct broker_list list)
{
    return list.count > 0 && brokers_repeated(list) == NO_BROKER;
}

struct broker_list brokers_copy(struct arena *arena, struct broker_list list)
{
    return (struct broker_list){arena_copy(arena, list.items, list.count, sizeof(broker_id)), list.count};
}

static size_t copy_without(broker_id *to, struct broker_list list, struct broker_list unwanted)
{
    size_t count = 0;
    for (size_t i = 0; i < list.count; i++)
        if (!brokers_contain(unwanted, list.items[i]))
            to[count++] = list.items[i];
    return count;
}

struct broker_list brokers_without(struct arena *arena, struct broker_list list, struct broker_list unwanted)
{
    broker_id *ids = ARENA_NEW(arena, broker_id, list.count);
    return (struct broker_list){ids, copy_without(ids, list, unwanted)};
}

struct broker_list brokers_union(struct arena *arena, struct broker_list first, struct broker_list then)
{
    broker_id *ids = ARENA_NEW(arena, broker_id, first.count + then.count);
    size_t count = copy_without(ids, first, (struct broker_list){0});
    return (struct broker_list){ids, count + copy_without(ids + count, then, first)};
}

struct broker_list brokers_led_by(struct arena *arena, broker_id leader, struct broker_list rest)
{
    return brokers_union(arena, (struct broker_list){&leader, 1}, rest);
}

int compare_by_id(const void *a, const void *b)
{
    return COMPARE(*(const broker_id *)a, *(const broker_id *)b);
}

struct broker_list brokers_sorted_unique(struct arena *arena, struct broker_list list)
{
    /* All replicas of a large plan are a few hundred ids, so most repeats are dropped before the sort. */
    enum { SLOTS = 1024 };
    uint32_t place_of[SLOTS] = {0}; /* by the id's last bits: where such an id was put last */
    broker_id *ids = ARENA_NEW(arena, broker_id, list.count);
    size_t count = 0;
    VEC_EACH (id, &list) {
        uint32_t *place = &place_of[(uint32_t)*id % SLOTS];
        if (count == 0 || ids[*place] != *id) {
            *place = (uint32_t)count;
            ids[count++] = *id;
        }
    }
    qsort(ids, count, sizeof *ids, compare_by_id);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || ids[kept - 1] != ids[i])
            ids[kept++] = ids[i];
    return (struct broker_list){ids, kept};
}

const char *brokers_text(struct arena *arena, struct broker_list list)
{
    struct text text = {0};
    for (size_t i = 0; i < list.count; i++)
        text_printf(arena, &text, "%s%d", i ? "," : "", list.items[i]);
    return text_string(&text);
}

const char *brokers_phrase(struct arena *arena, struct broker_list list)
{
    return arena_printf(arena, "broker%s %s", text_plural(list.count), brokers_text(arena, list));
}
