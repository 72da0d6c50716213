#include "cost/disk_fill.h"

struct disk_fill broker_fill(const struct capacities *given, const struct cluster_view *view, broker_id id,
                             int64_t held)
{
    int64_t stated = capacity_of(given, NULL, id);
    if (stated > 0)
        return (struct disk_fill){held, stated};
    struct disk_space space = disk_space_of(view_broker(view, id));
    return (struct disk_fill){space.total - space.usable, space.total};
}

struct disk_fill dir_fill(const struct log_dir *dir)
{
    return dir->total_bytes > 0 ? (struct disk_fill){dir->total_bytes - dir->usable_bytes, dir->total_bytes}
                                : (struct disk_fill){0};
}
