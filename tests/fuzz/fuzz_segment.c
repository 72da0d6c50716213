/* The first byte says how many of the next entries are the index; the rest is the log, and a producer state too. */
#include "fuzz.h"
#include "inventory/segment.h"

#include <sys/mman.h>
#include <unistd.h>

enum { INDEX_ENTRY_SIZE = 8 };

static int file_of(const char *bytes, size_t length)
{
    int descriptor = memfd_create(FUZZ_FILE, MFD_CLOEXEC);
    PROMISE(descriptor >= 0 && write(descriptor, bytes, length) == (ssize_t)length);
    return descriptor;
}

bool fuzz_one(struct arena *arena, const struct text *input)
{
    (void)arena;
    size_t index_size = input->count ? (size_t)(unsigned char)input->items[0] * INDEX_ENTRY_SIZE : 0;
    if (input->count <= index_size)
        return false;
    const char *log = input->items + 1 + index_size;
    size_t size = input->count - 1 - index_size;
    struct segment segment = {file_of(log, size), file_of(input->items + 1, index_size), 0, (int64_t)size};
    struct segment_ends ends;
    PROMISE(segment_read_ends(&segment, &ends));
    close(segment.log);
    close(segment.index);
    PROMISE(ends.has_batches == (ends.end_offset > 0) && ends.end_offset <= INT64_MAX / 2);
    PROMISE(ends.torn_at < segment.size && ends.last_epoch >= NOT_RECORDED && ends.last_ms >= NOT_RECORDED);
    return highest_producer_id_in(log, size) != NOT_RECORDED || ends.has_batches;
}
