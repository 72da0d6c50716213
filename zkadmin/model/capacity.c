#include "model/capacity.h"

#include "model/disks.h"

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

int64_t capacity_of(const struct capacities *given, const struct cluster_view *view, broker_id id)
{
    const struct broker_capacity *own = given ? VEC_FIND_ID(given, id) : NULL;
    if (own || (given && given->others > 0))
        return own ? own->bytes : given->others;
    return disk_space_of(view_broker(view, id)).total;
}
