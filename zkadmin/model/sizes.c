#include "model/sizes.h"

#include "model/plan.h"

void sizes_settle(struct sizes *sizes)
{
    VEC_SORT(sizes, move_compare);
    size_t kept = 0;
    VEC_EACH (size, sizes) {
        if (kept == 0 || move_compare(&sizes->items[kept - 1], size) != 0)
            sizes->items[kept++] = *size;
        else if (size->bytes > sizes->items[kept - 1].bytes)
            sizes->items[kept - 1].bytes = size->bytes;
    }
    sizes->count = kept;
}

int64_t sizes_find(const struct sizes *sizes, const char *topic, int32_t partition)
{
    struct partition_size key = {.topic = topic, .partition = partition};
    const struct partition_size *found = sizes ? VEC_SEARCH(sizes, &key, move_compare) : NULL;
    return found ? found->bytes : SIZE_UNKNOWN;
}
