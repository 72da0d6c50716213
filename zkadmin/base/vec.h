/* Growing arrays in an arena. A zeroed vector is empty. A push may move the items, so keep indexes, not pointers,
 * and push only to one copy of a vector, always with the same arena. */
#pragma once
#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#define VEC_FIELDS(type)                                                                                               \
    type *items;                                                                                                       \
    size_t count, capacity
#define VEC(type)                                                                                                      \
    struct {                                                                                                           \
        VEC_FIELDS(type);                                                                                              \
    }

#define VEC_PUSH(arena, vec, ...)                                                                                      \
    do {                                                                                                               \
        if ((vec)->count >= (vec)->capacity)                                                                           \
            (vec)->items = vec_grow((arena), (vec)->items, (vec)->count, &(vec)->capacity, sizeof(*(vec)->items));     \
        (vec)->items[(vec)->count] = (__VA_ARGS__);                                                                    \
        (vec)->count++;                                                                                                \
    } while (0)

/* `item` is a pointer to each element in turn. */
#define VEC_EACH(item, vec)                                                                                            \
    for (__typeof__(*(vec)->items) *item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)

#define VEC_REMOVE(vec, item)                                                                                          \
    memmove((item), (item) + 1, (size_t)((vec)->items + --(vec)->count - (item)) * sizeof *(item))

#define VEC_KEEP_IF(item, vec, condition)                                                                              \
    do {                                                                                                               \
        size_t kept = 0;                                                                                               \
        VEC_EACH (item, vec)                                                                                           \
            if (condition)                                                                                             \
                (vec)->items[kept++] = *item;                                                                          \
        (vec)->count = kept;                                                                                           \
    } while (0)
#define VEC_UNIQUE(vec, compare) VEC_KEEP_IF(next, vec, kept == 0 || compare(&(vec)->items[kept - 1], next) != 0)
#define VEC_SORT(vec, compare) vec_sort((vec)->items, (vec)->count, sizeof(*(vec)->items), (compare))
#define VEC_SEARCH(vec, key, compare)                                                                                  \
    ((vec)->count ? bsearch((key), (vec)->items, (vec)->count, sizeof(*(vec)->items), (compare)) : NULL)

/* The same for callers that mostly walk in order. `*last` is only a guess: any value gives the same result. */
#define VEC_SEARCH_FROM(vec, key, compare, last)                                                                       \
    vec_search_from((vec)->items, (vec)->count, sizeof(*(vec)->items), (key), (compare), (last))

/* Negative, zero or positive, without the overflow of a subtraction. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

__attribute__((returns_nonnull)) void *vec_grow(struct arena *arena, void *items, size_t count, size_t *capacity,
                                                size_t item_size);
void *vec_search_from(const void *items, size_t count, size_t item_size, const void *key,
                      int (*compare)(const void *, const void *), size_t *last);
/* As qsort, but items that are in order already cost only one pass. */
void vec_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));
