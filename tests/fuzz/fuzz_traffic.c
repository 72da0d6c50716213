/* Whatever is read can be shared among partitions, and gives each a rate within the limit. */
#include "format/files/traffic_file.h"
#include "fuzz.h"

bool fuzz_one(struct arena *arena, const struct text *input)
{
    struct error err = {0};
    struct traffic traffic;
    if (!fuzz_file_taken(traffic_parse(arena, FUZZ_FILE, input, &traffic, &err), &err))
        return false;
    PROMISE(traffic.count > 0);
    struct sizes sizes = {0};
    VEC_EACH (rate, &traffic)
        for (int32_t partition = 0; partition < 2; partition++)
            VEC_PUSH(arena, &sizes, (struct partition_size){rate->topic, partition, .bytes = partition});
    sizes_settle(&sizes);
    PROMISE(traffic_apply(arena, &traffic, &sizes).count == 0);
    VEC_EACH (size, &sizes)
        PROMISE(size->bytes_out >= 0 && size->bytes_out <= RATE_LIMIT);
    return true;
}
