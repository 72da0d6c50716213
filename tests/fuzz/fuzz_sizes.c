/* Every size that was read can be found again, and their sum cannot overflow. */
#include "format/files/sizes_file.h"
#include "fuzz.h"

bool fuzz_one(struct arena *arena, const struct text *input)
{
    struct error err = {0};
    struct sizes sizes;
    if (!fuzz_file_taken(sizes_parse(arena, FUZZ_FILE, input, &sizes, &err), &err))
        return false;
    int64_t total = 0;
    VEC_EACH (size, &sizes) {
        PROMISE(size->topic[0] && size->partition >= 0 && size->bytes >= 0);
        PROMISE(sizes_find(&sizes, size->topic, size->partition) == size->bytes);
        PROMISE(!__builtin_add_overflow(total, size->bytes, &total));
    }
    return true;
}
