/* Ordered lists of broker ids: replicas, an ISR, a choice of brokers. Passed by value and never changed in place. */
#pragma once
#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

typedef int32_t broker_id; /* Kafka's number, which may be sparse */
enum { NO_BROKER = -1 };

struct broker_list {
    const broker_id *items;
    size_t count;
};

int compare_by_id(const void *a, const void *b); /* 32-bit ids, or structs that begin with theirs */
/* In a vector sorted that way; NULL if it is not there. Ids mostly have no gaps, and then it takes no search. */
static inline void *find_by_id(const void *items, size_t count, size_t size, int32_t id)
{
    if (count == 0)
        return NULL;
    size_t guess = (size_t)((int64_t)id - *(const int32_t *)items);
    const void *guessed = guess < count ? (const char *)items + guess * size : items;
    return *(const int32_t *)guessed == id ? (void *)guessed : bsearch(&id, items, count, size, compare_by_id);
}
#define VEC_FIND_ID(vec, id) find_by_id((vec)->items, (vec)->count, sizeof(*(vec)->items), (id))

/* Inline, like find_by_id, since it runs several times for each replica. */
static inline bool brokers_contain(struct broker_list list, broker_id id)
{
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i] == id)
            return true;
    return false;
}

bool brokers_contain_all(struct broker_list list, struct broker_list wanted);
bool brokers_equal(struct broker_list a, struct broker_list b); /* in the same order */
bool brokers_same_set(struct broker_list a, struct broker_list b);
broker_id brokers_first(struct broker_list list);         /* NO_BROKER if it is empty */
broker_id brokers_repeated(struct broker_list list);      /* an id that is listed twice, or NO_BROKER */
bool brokers_are_legal_replicas(struct broker_list list); /* not empty, and no id twice */
size_t brokers_count_missing(struct broker_list list, struct broker_list wanted);

struct broker_list brokers_copy(struct arena *arena, struct broker_list list);
struct broker_list brokers_without(struct arena *arena, struct broker_list list, struct broker_list unwanted);
struct broker_list brokers_union(struct arena *arena, struct broker_list first, struct broker_list then);
struct broker_list brokers_led_by(struct arena *arena, broker_id leader, struct broker_list rest);
struct broker_list brokers_sorted_unique(struct arena *arena, struct broker_list list);
const char *brokers_text(struct arena *arena, struct broker_list list);   /* 1,2,3 */
const char *brokers_phrase(struct arena *arena, struct broker_list list); /* "broker 1", "brokers 1,2" */
