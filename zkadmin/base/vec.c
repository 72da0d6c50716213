#include "base/vec.h"

#include <string.h>

void *vec_grow(struct arena *arena, void *items, size_t count, size_t *capacity, size_t item_size)
{
    size_t owned = *capacity;
    *capacity = count < 2 ? 4 : 2 * count;
    if (owned)
        return arena_grow(arena, items, owned * item_size, *capacity * item_size);
    /* With no capacity the items are borrowed, if there are any. */
    void *copy = arena_alloc(arena, *capacity, item_size);
    return count ? memcpy(copy, items, count * item_size) : copy;
}

void vec_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        if (compare((char *)items + (i - 1) * item_size, (char *)items + i * item_size) > 0) {
            qsort(items, count, item_size, compare);
            return;
        }
    }
}

void *vec_search_from(const void *items, size_t count, size_t item_size, const void *key,
                      int (*compare)(const void *, const void *), size_t *last)
{
    for (size_t i = *last; i < count && i <= *last + 1; i++) {
        if (compare(key, (const char *)items + i * item_size) == 0) {
            *last = i;
            return (char *)items + i * item_size;
        }
    }
    char *found = count ? bsearch(key, items, count, item_size, compare) : NULL;
    if (found)
        *last = (size_t)(found - (const char *)items) / item_size;
    return found;
}
