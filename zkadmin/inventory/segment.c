#include "inventory/segment.h"

#include <unistd.h>

/* Places in a batch. All formats begin alike, up to the magic byte. */
enum {
    AT_LENGTH = 8,
    AT_LEADER_EPOCH = 12,
    AT_MAGIC = 16,
    AT_FORMAT_1_TIMESTAMP = 18,
    AT_LAST_OFFSET_DELTA = 23,
    AT_MAX_TIMESTAMP = 35,
    AT_PRODUCER_ID = 43,
    HEADER_SIZE = 61,
    LENGTH_COUNTS_FROM = 12,
};

enum {
    INDEX_ENTRY_SIZE = 8,
    MOST_ZEROS_COUNTED = 64, /* more than a message ends in by chance */
};

/* Far above what a cluster reaches, and low enough to add to. */
#define HIGHEST_NUMBER (INT64_MAX / 4)

struct batch {
    int64_t size, first_offset, last_offset, epoch, timestamp, producer_id;
};

enum found { FOUND_BATCH, FOUND_END, FOUND_TORN, FOUND_ERROR };

static int64_t signed_at(const unsigned char *bytes, size_t size)
{
    uint64_t number = bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes[i];
    return (int64_t)number;
}

static int64_t recorded(int64_t number)
{
    return number >= 0 && number <= HIGHEST_NUMBER ? number : NOT_RECORDED;
}

static int64_t count_trailing_zeros(const unsigned char *bytes, int64_t size)
{
    int64_t count = 0;
    while (count < size && bytes[size - 1 - count] == 0)
        count++;
    return count;
}

static bool read_at(int descriptor, void *bytes, int64_t size, int64_t place, struct segment_ends *ends)
{
    ends->bytes_read += size;
    return pread(descriptor, bytes, (size_t)size, place) >= 0;
}

static bool decode_header(const unsigned char *header, struct batch *batch)
{
    static const int64_t least_size[] = {26, 34, HEADER_SIZE};
    unsigned format = header[AT_MAGIC];
    int64_t offset = recorded(signed_at(header, 8));
    *batch = (struct batch){.size = LENGTH_COUNTS_FROM + signed_at(header + AT_LENGTH, 4),
                            .first_offset = offset,
                            .last_offset = offset, /* a compressed set of old messages bears that of its last */
                            .epoch = NOT_RECORDED,
                            .timestamp = NOT_RECORDED,
                            .producer_id = NOT_RECORDED};
    if (format == 1)
        batch->timestamp = recorded(signed_at(header + AT_FORMAT_1_TIMESTAMP, 8));
    if (format == 2) {
        batch->last_offset += signed_at(header + AT_LAST_OFFSET_DELTA, 4);
        batch->epoch = recorded(signed_at(header + AT_LEADER_EPOCH, 4));
        batch->timestamp = recorded(signed_at(header + AT_MAX_TIMESTAMP, 8));
        batch->producer_id = recorded(signed_at(header + AT_PRODUCER_ID, 8));
    }
    return format < COUNT_OF(least_size) && batch->size >= least_size[format] && batch->last_offset >= offset;
}

/* Zeros end a log too: log.preallocate leaves them, and so does a power cut. */
static enum found read_batch(const struct segment *segment, int64_t place, int64_t least_offset, struct batch *batch,
                             struct segment_ends *ends)
{
    unsigned char header[HEADER_SIZE] = {0};
    if (place < segment->size && !read_at(segment->log, header, HEADER_SIZE, place, ends))
        return FOUND_ERROR;
    if (count_trailing_zeros(header, HEADER_SIZE) == HEADER_SIZE)
        return FOUND_END;
    bool whole = decode_header(header, batch) && batch->size <= segment->size - place;
    return whole && batch->first_offset >= least_offset ? FOUND_BATCH : FOUND_TORN;
}

struct index_entry {
    int64_t offset, place;
};

static bool read_entry(const struct segment *segment, int64_t number, struct index_entry *entry,
                       struct segment_ends *ends)
{
    unsigned char bytes[INDEX_ENTRY_SIZE] = {0};
    read_at(segment->index, bytes, sizeof bytes, number * INDEX_ENTRY_SIZE, ends);
    *entry = (struct index_entry){segment->base_offset + signed_at(bytes, 4), signed_at(bytes + 4, 4)};
    return entry->place > 0 && entry->place < segment->size;
}

/* The place of a whole batch near the end, or 0. After a crash the index is padded with zeros, and can be ahead of the
 * log. */
static int64_t last_indexed_place(const struct segment *segment, struct segment_ends *ends)
{
    struct index_entry entry;
    int64_t used = 0, unused = segment->index < 0 ? 0 : lseek(segment->index, 0, SEEK_END) / INDEX_ENTRY_SIZE;
    while (used < unused) {
        int64_t middle = used + (unused - used) / 2;
        if (read_entry(segment, middle, &entry, ends))
            used = middle + 1;
        else
            unused = middle;
    }
    for (int64_t back = 1; back <= used; back *= 2) {
        struct batch batch;
        if (read_entry(segment, used - back, &entry, ends) &&
            read_batch(segment, entry.place, segment->base_offset, &batch, ends) == FOUND_BATCH &&
            batch.first_offset <= entry.offset)
            return entry.place;
    }
    return 0;
}

static bool walk_to_end(const struct segment *segment, struct segment_ends *ends)
{
    int64_t place = last_indexed_place(segment, ends);
    ends->indexed = place > 0;
    struct batch batch;
    enum found found;
    for (; (found = read_batch(segment, place, ends->end_offset, &batch, ends)) == FOUND_BATCH; place += batch.size) {
        ends->end_offset = batch.last_offset + 1;
        ends->last_epoch = batch.epoch;
        ends->last_ms = batch.timestamp;
        if (batch.producer_id > ends->highest_producer_id)
            ends->highest_producer_id = batch.producer_id;
    }
    if (found == FOUND_TORN)
        ends->torn_at = place;
    unsigned char tail[MOST_ZEROS_COUNTED] = {0};
    int64_t size = place < MOST_ZEROS_COUNTED ? place : MOST_ZEROS_COUNTED;
    if (found == FOUND_ERROR || !read_at(segment->log, tail, size, place - size, ends))
        return false;
    ends->trailing_zeros = count_trailing_zeros(tail, size);
    return true;
}

bool segment_read_ends(const struct segment *segment, struct segment_ends *ends)
{
    *ends = (struct segment_ends){.end_offset = segment->base_offset,
                                  .last_epoch = NOT_RECORDED,
                                  .first_ms = NOT_RECORDED,
                                  .last_ms = NOT_RECORDED,
                                  .highest_producer_id = NOT_RECORDED,
                                  .torn_at = NOT_RECORDED};
    struct batch first;
    enum found found = read_batch(segment, 0, segment->base_offset, &first, ends);
    if (found == FOUND_TORN)
        ends->torn_at = 0;
    if (found != FOUND_BATCH)
        return found != FOUND_ERROR;
    ends->has_batches = true;
    ends->first_ms = first.timestamp;
    return walk_to_end(segment, ends);
}

int64_t highest_producer_id_in(const char *bytes, size_t length)
{
    enum { VERSION = 1, AT_COUNT = 6, AT_ENTRIES = 10, ENTRY_SIZE = 46 };
    const unsigned char *at = (const unsigned char *)bytes;
    int64_t highest = NOT_RECORDED;
    if (length < AT_ENTRIES || signed_at(at, 2) != VERSION ||
        signed_at(at + AT_COUNT, 4) * ENTRY_SIZE != (int64_t)length - AT_ENTRIES)
        return highest;
    for (size_t place = AT_ENTRIES; place < length; place += ENTRY_SIZE) {
        int64_t id = recorded(signed_at(at + place, 8));
        highest = id > highest ? id : highest;
    }
    return highest;
}
