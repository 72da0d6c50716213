#include "model/sizes.h"

#include "model/plan.h"

static void raise_to(int64_t *value, int64_t other)
{
    *value = other > *value ? other : *value;
}

void size_raise_to(struct partition_size *size, const struct partition_size *other)
{
    size->replicas_differ |= other->replicas_differ || size->bytes != other->bytes;
    raise_to(&size->bytes, other->bytes);
    raise_to(&size->bytes_in, other->bytes_in);
    raise_to(&size->bytes_out, other->bytes_out);
    size->lacks_bytes_in &= other->lacks_bytes_in;
    size->lacks_bytes_out &= other->lacks_bytes_out;
}

void sizes_settle(struct sizes *sizes)
{
    VEC_SORT(sizes, move_compare);
    for (size_t i = sizes->count; i-- > 1;) {
        struct partition_size *later = &sizes->items[i], *earlier = later - 1;
        if (move_compare(earlier, later) == 0)
            size_raise_to(earlier, later);
    }
    VEC_UNIQUE(sizes, move_compare);
}

const struct partition_size *sizes_entry(const struct sizes *sizes, const char *topic, int32_t partition)
{
    struct partition_size key = {.topic = topic, .partition = partition};
    static _Thread_local size_t last;
    return sizes ? VEC_SEARCH_FROM(sizes, &key, move_compare, &last) : NULL;
}

int64_t sizes_find(const struct sizes *sizes, const char *topic, int32_t partition)
{
    const struct partition_size *found = sizes_entry(sizes, topic, partition);
    return found ? found->bytes : SIZE_UNKNOWN;
}
