#include "model/capacity.h"

#include "model/bounds.h"
#include "model/disks.h"

#include <inttypes.h>

/* Brokers of one cluster are seldom so unlike, or so full, that this much more would matter. */
enum { OUTGROWN_PERCENT = 10, OUTGROWN_BYTES = 1000 * 1000 * 1000 };

bool is_well_beyond(int64_t value, int64_t fullest)
{
    return (double)(value - fullest) * 100 > (double)fullest * OUTGROWN_PERCENT;
}

bool bytes_outgrow(int64_t bytes, int64_t fullest)
{
    return is_well_beyond(bytes, fullest) && bytes - fullest > OUTGROWN_BYTES;
}

static bool shares_file_system(const struct broker_view *broker, const struct log_dir *dir)
{
    for (const struct log_dir *other = broker->dirs.items; other < dir; other++)
        if (dirs_share_file_system(other, dir))
            return true;
    return false;
}

int64_t bytes_sum(int64_t a, int64_t b)
{
    return b > INT64_MAX - a ? INT64_MAX : a + b;
}

struct disk_space disk_space_of(const struct broker_view *broker)
{
    struct disk_space space = {0};
    for (size_t i = 0; broker && i < broker->dirs.count; i++) {
        const struct log_dir *dir = &broker->dirs.items[i];
        space.replica_bytes = bytes_sum(space.replica_bytes, dir->replica_bytes);
        if (dir->total_bytes <= 0 || shares_file_system(broker, dir))
            continue;
        space.total = bytes_sum(space.total, dir->total_bytes);
        space.usable = bytes_sum(space.usable, dir->usable_bytes < 0 ? dir->total_bytes : dir->usable_bytes);
        space.largest = dir->total_bytes > space.largest ? dir->total_bytes : space.largest;
    }
    return space;
}

static int64_t stated_for(const struct capacities *given, broker_id id)
{
    const struct broker_capacity *own = given ? VEC_FIND_ID(given, id) : NULL;
    return own ? own->bytes : given ? given->others : 0;
}

static bool is_size(int64_t stated)
{
    return stated > 0 && stated != CAPACITY_UNLIMITED;
}

int64_t capacity_of(const struct capacities *given, const struct cluster_view *view, broker_id id)
{
    int64_t stated = stated_for(given, id);
    return is_size(stated) ? stated : disk_space_of(view_broker(view, id)).total;
}

struct dir_space dir_space_of(const struct capacities *given, const struct broker_view *broker,
                              const struct log_dir *dir)
{
    if (dir->total_bytes > 0 && dir->usable_bytes >= 0)
        return (struct dir_space){dir->total_bytes, dir->total_bytes - dir->usable_bytes};
    int64_t part = capacity_of(given, NULL, broker->id) / (int64_t)broker->dirs.count;
    return (struct dir_space){dir->failed || part >= ROOM_UNKNOWN ? 0 : part, dir->replica_bytes};
}

int64_t space_for_replicas(const struct capacities *given, const struct cluster_view *view, broker_id id)
{
    struct disk_space disks = disk_space_of(view_broker(view, id));
    int64_t space = fill_limit(capacity_of(given, view, id));
    int64_t on_disks = room_below_limit(disks.total - disks.usable - disks.replica_bytes, disks.total);
    space = disks.total > 0 && on_disks < space ? on_disks : space;
    const struct broker_view *broker = view_disks(view, id);
    for (size_t i = 0; broker && i < broker->dirs.count; i++) {
        const struct log_dir *dir = &broker->dirs.items[i];
        struct dir_space own = dir_space_of(given, broker, dir);
        if (dir->closed && !dir->shared_as)
            space -= least(space, room_below_limit(own.used - dir->replica_bytes, own.total));
    }
    return space;
}

bool capacity_is_waived(const struct capacities *given, broker_id id)
{
    return stated_for(given, id) == CAPACITY_UNLIMITED;
}

bool capacities_name_a_size(const struct capacities *given)
{
    for (size_t i = 0; given && i < given->count; i++)
        if (is_size(given->items[i].bytes))
            return true;
    return given && is_size(given->others);
}

static const char *stated_text(struct arena *arena, int64_t stated)
{
    return is_size(stated) ? arena_printf(arena, "%" PRId64, stated) : "unlimited";
}

const char *capacities_option_text(struct arena *arena, const struct capacities *given)
{
    struct text text = {0};
    VEC_EACH (broker, given)
        text_printf(arena, &text, "%s%d:%s", text.count ? "," : "", broker->id, stated_text(arena, broker->bytes));
    if (given->others > 0)
        text_printf(arena, &text, "%s%s", text.count ? "," : "", stated_text(arena, given->others));
    return text_string(&text);
}
