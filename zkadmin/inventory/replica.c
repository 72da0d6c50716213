#include "inventory/replica.h"

#include "base/clock.h"
#include "base/file.h"
#include "inventory/checkpoints.h"
#include "inventory/segment.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/stat.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    OFFSET_DIGITS = 20,                   /* in the name of a segment's files */
    SMALL_FILE_LIMIT = 100 * 1000 * 1000, /* a checkpoint of 300,000 partitions with the longest names */
    INDEX_INTERVAL_LIMIT = 1024 * 1024,   /* a segment below this may well have no entry in its index yet */
};

struct segment_file {
    int64_t base_offset, size, written_ms;
};

struct listing {
    VEC(struct segment_file) segments; /* oldest first */
    int64_t newest_producer_state;     /* the offset in its name, or NOT_RECORDED */
};

static int64_t file_time_ms(int64_t seconds, int64_t nanoseconds)
{
    return seconds < 0 || seconds > UINT32_MAX ? 0 : seconds * SECOND_MS + nanoseconds / 1000000;
}

static int64_t written_ms_of(const struct stat *status)
{
    return file_time_ms(status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
}

/* Not every kernel and file system keeps it, and glibc 2.17 has no function for the call. */
static int64_t created_ms_of(const char *path)
{
    struct statx status;
    if (syscall(SYS_statx, AT_FDCWD, path, 0, STATX_BTIME, &status) != 0 || !(status.stx_mask & STATX_BTIME) ||
        status.stx_btime.tv_sec == 0)
        return NOT_RECORDED;
    return file_time_ms(status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

static void raise_to(int64_t *number, int64_t least)
{
    *number = least > *number ? least : *number;
}

void scan_warn(struct scan *scan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *warning = arena_vprintf(scan->arena, format, arguments);
    va_end(arguments);
    VEC_PUSH(scan->arena, &scan->inventory->warnings, warning);
}

bool scan_small_file(struct scan *scan, const char *path, struct text *content, int64_t *written_ms, struct error *err)
{
    struct stat status;
    *content = (struct text){0};
    *written_ms = NOT_RECORDED;
    if (stat(path, &status) != 0)
        return errno == ENOENT || error_set(err, ERR_INPUT, "%s: cannot read it: %s", path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return error_set(err, ERR_INPUT, "%s: it is not a regular file", path);
    if (!file_read(scan->scratch, path, SMALL_FILE_LIMIT, content, err))
        return false;
    *written_ms = written_ms_of(&status);
    scan->cost.bytes_read += (int64_t)content->count;
    return true;
}

static bool cannot_read(struct scan *scan, const char *path, const char *cause, struct replica_log *log)
{
    log->unreadable = arena_printf(scan->arena, "%s: cannot read it: %s", path, cause);
    return false;
}

/* NOT_RECORDED unless `name` is an offset and `suffix`. */
static int64_t offset_in_name(const char *name, const char *suffix)
{
    if (strspn(name, "0123456789") != OFFSET_DIGITS || !text_equal(name + OFFSET_DIGITS, suffix))
        return NOT_RECORDED;
    int64_t offset = strtoll(name, NULL, 10);
    return offset <= INT64_MAX / 4 ? offset : NOT_RECORDED;
}

static const char *file_path(struct scan *scan, const char *path, int64_t offset, const char *suffix)
{
    return arena_printf(scan->scratch, "%s/%0*" PRId64 "%s", path, OFFSET_DIGITS, offset, suffix);
}

static int compare_segments(const void *a, const void *b)
{
    return COMPARE(((const struct segment_file *)a)->base_offset, ((const struct segment_file *)b)->base_offset);
}

static bool list_files(struct scan *scan, const char *path, struct listing *listing, struct replica_log *log)
{
    DIR *directory = opendir(path);
    if (!directory)
        return cannot_read(scan, path, strerror(errno), log);
    for (const struct dirent *entry; errno = 0, !log->unreadable && (entry = readdir(directory));) {
        raise_to(&listing->newest_producer_state, offset_in_name(entry->d_name, ".snapshot"));
        int64_t offset = offset_in_name(entry->d_name, ".log");
        struct stat status;
        if (offset == NOT_RECORDED)
            continue;
        const char *cause = fstatat(dirfd(directory), entry->d_name, &status, 0) != 0 ? strerror(errno)
                            : S_ISREG(status.st_mode)                                 ? NULL
                                                                                      : "it is not a regular file";
        if (cause)
            cannot_read(scan, file_path(scan, path, offset, ".log"), cause, log);
        else
            VEC_PUSH(scan->scratch, &listing->segments,
                     (struct segment_file){offset, status.st_size, written_ms_of(&status)});
    }
    if (errno != 0 && !log->unreadable)
        cannot_read(scan, path, strerror(errno), log);
    closedir(directory);
    VEC_SORT(&listing->segments, compare_segments);
    return !log->unreadable;
}

/* Without the advice, the kernel would read ahead a thousand times what we ask for. */
static int open_for_headers(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0)
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_RANDOM);
    return descriptor;
}

static bool read_segment(struct scan *scan, const char *path, const struct segment_file *file,
                         struct segment_ends *ends, struct replica_log *log)
{
    const char *name = file_path(scan, path, file->base_offset, ".log");
    struct segment segment = {.log = open_for_headers(name), .base_offset = file->base_offset, .size = file->size};
    if (segment.log < 0)
        return cannot_read(scan, name, strerror(errno), log);
    segment.index = open_for_headers(file_path(scan, path, file->base_offset, ".index"));
    bool ok = segment_read_ends(&segment, ends) || cannot_read(scan, name, strerror(errno), log);
    close(segment.log);
    if (segment.index >= 0)
        close(segment.index);
    scan->cost.bytes_read += ends->bytes_read;
    scan->cost.unindexed += ends->has_batches && !ends->indexed && file->size > INDEX_INTERVAL_LIMIT;
    raise_to(&scan->inventory->highest_producer_id, ends->highest_producer_id);
    if (ok && ends->torn_at != NOT_RECORDED)
        scan_warn(scan, "%s: byte %" PRId64 ": a torn or damaged batch; the segment counts up to offset %" PRId64, name,
                  ends->torn_at, ends->end_offset);
    return ok;
}

/* Retention goes by a segment's highest timestamp, and by the file's time if it has none. */
static void note_oldest(const struct segment_file *file, const struct segment_ends *ends, struct replica_log *log)
{
    log->first_ms = log->oldest_segment_ms = ends->first_ms;
    raise_to(&log->oldest_segment_ms, ends->last_ms);
    if (log->oldest_segment_ms == NOT_RECORDED)
        log->oldest_segment_ms = file->written_ms;
}

/* The newest segment that has a batch gives the end, and the oldest the age. */
static void read_segments(struct scan *scan, const char *path, const struct listing *listing, struct replica_log *log)
{
    const struct segment_file *oldest = listing->segments.items, *file = oldest + listing->segments.count;
    struct segment_ends ends = {0};
    log->start_offset = oldest->base_offset;
    log->end_offset = file[-1].base_offset;
    log->written_ms = file[-1].written_ms;
    while (!ends.has_batches)
        if (file == oldest || !read_segment(scan, path, --file, &ends, log))
            return;
    if (ends.torn_at != NOT_RECORDED || ends.end_offset > log->end_offset)
        log->end_offset = ends.end_offset;
    log->last_epoch = log->highest_epoch = ends.last_epoch;
    log->last_ms = ends.last_ms;
    log->trailing_zeros = ends.trailing_zeros;
    log->written_ms = file->written_ms;
    note_oldest(file, &ends, log);
    for (; oldest < file && read_segment(scan, path, oldest, &ends, log); oldest++) {
        if (ends.has_batches) {
            note_oldest(oldest, &ends, log);
            return;
        }
    }
}

static void read_small_files(struct scan *scan, const char *path, const struct listing *listing,
                             struct replica_log *log)
{
    struct text content;
    struct error err;
    int64_t epoch, unused;
    const char *file = arena_printf(scan->scratch, "%s/partition.metadata", path), *id = NULL;
    if (!scan_small_file(scan, file, &content, &log->topic_id_ms, &err) ||
        !parse_partition_metadata(scan->scratch, file, &content, &id, &err))
        scan_warn(scan, "%s; this replica counts as having no topic id", err.message);
    log->topic_id = arena_strdup(scan->arena, id);

    file = arena_printf(scan->scratch, "%s/leader-epoch-checkpoint", path);
    if (scan_small_file(scan, file, &content, &unused, &err) &&
        parse_epoch_checkpoint(scan->scratch, file, &content, &epoch, &err))
        raise_to(&log->highest_epoch, epoch);
    else
        scan_warn(scan, "%s; the epoch of the last batch counts instead", err.message);

    /* Kafka too passes over one that is damaged. */
    if (listing->newest_producer_state != NOT_RECORDED &&
        scan_small_file(scan, file_path(scan, path, listing->newest_producer_state, ".snapshot"), &content, &unused,
                        &err))
        raise_to(&scan->inventory->highest_producer_id, highest_producer_id_in(content.items, content.count));
}

void scan_replica(struct scan *scan, const char *path, struct replica_log *log)
{
    log->topic_id_ms = log->high_watermark = log->last_epoch = log->highest_epoch = NOT_RECORDED;
    log->first_ms = log->last_ms = log->oldest_segment_ms = log->written_ms = NOT_RECORDED;
    log->created_ms = created_ms_of(path);
    struct listing listing = {.newest_producer_state = NOT_RECORDED};
    if (!list_files(scan, path, &listing, log))
        return;
    log->segments = (int64_t)listing.segments.count;
    VEC_EACH (file, &listing.segments)
        log->bytes += file->size;
    if (listing.segments.count > 0)
        read_segments(scan, path, &listing, log);
    read_small_files(scan, path, &listing, log);
}
