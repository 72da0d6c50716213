#include "model/plan.h"

#include <string.h>

int move_compare(const void *left, const void *right)
{
    struct partition_ref a, b;
    const size_t shared = offsetof(struct partition_ref, partition) + sizeof a.partition;
    memcpy(&a, left, shared);
    memcpy(&b, right, shared);
    int by_topic = a.topic == b.topic ? 0 : strcmp(a.topic, b.topic);
    return by_topic ? by_topic : COMPARE(a.partition, b.partition);
}

static int compare_moves(const void *left, const void *right)
{
    const struct move *a = left, *b = right;
    int by_partition = move_compare(a, b);
    return by_partition ? by_partition : COMPARE(a->line, b->line);
}

void plan_add(struct arena *arena, struct plan *plan, const char *topic, int32_t partition)
{
    VEC_PUSH(arena, plan, (struct move){.topic = topic, .partition = partition});
}

void plan_sort(struct plan *plan)
{
    for (size_t i = 1; i < plan->count; i++) {
        if (compare_moves(&plan->items[i - 1], &plan->items[i]) > 0) {
            VEC_SORT(plan, compare_moves);
            return;
        }
    }
}

const struct move *plan_find(const struct plan *plan, const char *topic, int32_t partition)
{
    struct move key = {.topic = topic, .partition = partition};
    return VEC_SEARCH(plan, &key, move_compare);
}

bool plan_equal(const struct plan *a, const struct plan *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (move_compare(&a->items[i], &b->items[i]) != 0 || !brokers_equal(a->items[i].target, b->items[i].target))
            return false;
    return true;
}

bool plan_equal_with_dirs(const struct plan *a, const struct plan *b)
{
    bool equal = plan_equal(a, b);
    for (size_t i = 0; equal && i < a->count; i++)
        equal = dirs_require_the_same(a->items[i].dirs, b->items[i].dirs);
    return equal;
}

bool plan_requires_dirs(const struct plan *plan)
{
    VEC_EACH (move, plan)
        if (dirs_are_required(move->dirs))
            return true;
    return false;
}

struct names plan_topics(struct arena *arena, const struct plan *plan)
{
    struct names topics = {0};
    VEC_EACH (move, plan)
        if (topics.count == 0 || strcmp(topics.items[topics.count - 1], move->topic) != 0)
            VEC_PUSH(arena, &topics, move->topic);
    return topics;
}

struct broker_list plan_brokers(struct arena *arena, const struct plan *plan)
{
    VEC(broker_id) ids = {0};
    VEC_EACH (move, plan)
        VEC_EACH (id, &move->target)
            VEC_PUSH(arena, &ids, *id);
    return brokers_sorted_unique(arena, (struct broker_list){ids.items, ids.count});
}

const char *move_name(struct arena *arena, const struct move *move)
{
    return arena_printf(arena, "%s-%d", move->topic, move->partition);
}

const char *plan_text(struct arena *arena, const struct plan *plan)
{
    enum { MOST_SHOWN = 3 };
    const char *shown[MOST_SHOWN] = {0};
    for (size_t i = 0; i < plan->count && i < MOST_SHOWN; i++)
        shown[i] = move_name(arena, &plan->items[i]);
    return names_text(arena, &(struct names){.items = shown, .count = plan->count}, MOST_SHOWN);
}
