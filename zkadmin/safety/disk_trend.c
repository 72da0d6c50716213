#include "safety/disk_trend.h"

#include "base/clock.h"
#include "base/units.h"

#include <math.h>

enum { LEAST_GAP_MS = 900 }; /* between two points, so that a rate is not mere noise */

/* One limit, and the copies that count against it. */
struct gauge {
    const char *path;
    int64_t used, total, lacking;
    size_t copies;
};

static struct disk_trend *trend_for(struct disk_trends *trends, broker_id broker, const char *path)
{
    VEC_EACH (trend, &trends->disks)
        if (trend->broker == broker && text_equal(trend->path, path))
            return trend;
    VEC_PUSH(trends->arena, &trends->disks, (struct disk_trend){broker, .path = arena_strdup(trends->arena, path)});
    return &trends->disks.items[trends->disks.count - 1];
}

void disk_trends_forget(struct disk_trends *trends, broker_id broker)
{
    VEC_EACH (trend, &trends->disks)
        if (trend->broker == broker)
            trend->count = 0;
}

static void add_point(struct disk_trend *trend, const struct gauge *gauge, int64_t now_ms)
{
    int64_t gap_ms = trend->count > 0 ? now_ms - trend->points[trend->count - 1].at_ms : INT64_MAX;
    if (gauge->copies > trend->copies)
        trend->count = 0;
    else if (gap_ms < LEAST_GAP_MS)
        return;
    if (trend->count == TREND_POINTS)
        memmove(trend->points, trend->points + 1, --trend->count * sizeof *trend->points);
    trend->points[trend->count++] = (struct trend_point){bytes_sum(gauge->used, gauge->lacking), now_ms};
    trend->copies = gauge->copies;
}

static double slope(struct trend_point from, struct trend_point to)
{
    return (double)(to.bytes - from.bytes) * SECOND_MS / (double)(to.at_ms - from.at_ms);
}

/* In bytes per second. One jump is no trend, so a rise counts as far as two stretches in a row show it: the last two
 * gaps, or the two halves of all points. */
static double rise(const struct disk_trend *trend)
{
    if (trend->count < 3)
        return 0;
    const struct trend_point *first = trend->points, *last = first + trend->count - 1;
    const struct trend_point *middle = first + trend->count / 2;
    double lately = fmin(slope(last[-2], last[-1]), slope(last[-1], *last));
    return fmax(0, fmax(lately, fmin(slope(*first, *middle), slope(*middle, *last))));
}

static const char *danger(struct arena *arena, struct disk_trend *trend, const struct gauge *gauge, int64_t now_ms)
{
    add_point(trend, gauge, now_ms);
    int64_t left = gauge->total - gauge->used;
    double rate = rise(trend);
    if (gauge->used > fill_limit(gauge->total))
        return arena_printf(arena, "is nearly full: %s of %s are used", bytes_text(arena, gauge->used),
                            bytes_text(arena, gauge->total));
    if (gauge->lacking >= left)
        return arena_printf(arena, "would fill: it has %s free, and %s are yet to be copied", bytes_text(arena, left),
                            bytes_text(arena, gauge->lacking));
    if ((double)(left - gauge->lacking) > rate * TURN_BACK_MS / SECOND_MS)
        return NULL;
    return arena_printf(arena, "would fill: it has %s free, %s are yet to be copied, and it grows by %s besides",
                        bytes_text(arena, left), bytes_text(arena, gauge->lacking),
                        rate_text(arena, (int64_t)fmin(rate, (double)RATE_LIMIT)));
}

/* A copy that the broker has yet to create is in no directory. */
static const struct log_dir *dir_of_copy(const struct room *room, const struct arrival *copy)
{
    if (copy->between_disks)
        return room_dir_for(room, copy);
    const struct replica_view *replica = view_replica(room->disks, copy->topic, copy->partition);
    return replica && replica->dir >= 0 ? &room->disks->dirs.items[replica->dir] : NULL;
}

static struct gauge gauge_of_dir(const struct room *room, const struct log_dir *dir, const struct arrival_list *copies)
{
    struct gauge gauge = {dir->path, dir->total_bytes - dir->usable_bytes, .total = dir->total_bytes};
    VEC_EACH (copy, copies) {
        const struct log_dir *its = dir_of_copy(room, copy);
        gauge.copies += its == dir;
        if (its && (its == dir || dirs_share_file_system(its, dir)))
            gauge.lacking = bytes_sum(gauge.lacking, room_needed(room, copy));
    }
    return gauge;
}

struct disk_alarm disk_trends_judge(struct arena *arena, struct disk_trends *trends, const struct room *room,
                                    const struct arrival_list *copies, int64_t now_ms)
{
    if (!room->disks || copies->count == 0)
        return (struct disk_alarm){0};
    VEC_EACH (dir, &room->disks->dirs) {
        if (dir->failed || dir_room(dir) == ROOM_UNKNOWN)
            continue;
        struct gauge gauge = gauge_of_dir(room, dir, copies);
        const char *why = gauge.copies ? danger(arena, trend_for(trends, room->id, dir->path), &gauge, now_ms) : NULL;
        if (why)
            return (struct disk_alarm){
                arena_printf(arena, "the disk of %s on broker %d %s", text_printable(arena, dir->path), room->id, why),
                dir->path};
    }
    struct gauge gauge = {.used = room->held, .total = room->capacity, .copies = copies->count};
    VEC_EACH (copy, copies)
        gauge.lacking = bytes_sum(gauge.lacking, room_needed(room, copy));
    const char *why = room->capacity ? danger(arena, trend_for(trends, room->id, NULL), &gauge, now_ms) : NULL;
    return (struct disk_alarm){.why =
                                   why ? arena_printf(arena, "by its --capacity, broker %d %s", room->id, why) : NULL};
}
