#include "model/sizes.h"

#include <string.h>

static int compare_partitions(const void *left, const void *right)
{
    const struct partition_size *a = left, *b = right;
    int by_topic = strcmp(a->topic, b->topic);
    return by_topic ? by_topic : COMPARE(a->partition, b->partition);
}

void sizes_settle(struct sizes *sizes)
{
    VEC_SORT(sizes, compare_partitions);
    size_t kept = 0;
    VEC_EACH (size, sizes) {
        if (kept == 0 || compare_partitions(&sizes->items[kept - 1], size) != 0)
            sizes->items[kept++] = *size;
        else if (size->bytes > sizes->items[kept - 1].bytes)
            sizes->items[kept - 1].bytes = size->bytes;
    }
    sizes->count = kept;
}

int64_t sizes_find(const struct sizes *sizes, const char *topic, int32_t partition)
{
    struct partition_size key = {.topic = topic, .partition = partition};
    const struct partition_size *found = sizes ? VEC_SEARCH(sizes, &key, compare_partitions) : NULL;
    return found ? found->bytes : SIZE_UNKNOWN;
}
