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
