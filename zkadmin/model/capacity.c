#include "model/capacity.h"

/* Directories on one file system each report all of it, and nothing but equal figures gives that away. */
static bool shares_file_system(const struct broker_view *broker, const struct log_dir *dir)
{
    for (const struct log_dir *other = broker->dirs.items; other < dir; other++)
        if (other->total_bytes == dir->total_bytes && other->usable_bytes == dir->usable_bytes)
            return true;
    return false;
}

int64_t capacity_of(const struct capacities *given, const struct cluster_view *view, broker_id id)
{
    const struct broker_capacity *own = given ? VEC_SEARCH(given, &id, compare_by_id) : NULL;
    if (own || (given && given->others > 0))
        return own ? own->bytes : given->others;
    const struct broker_view *broker = view_broker(view, id);
    int64_t total = 0;
    for (size_t i = 0; broker && i < broker->dirs.count; i++)
        if (broker->dirs.items[i].total_bytes > 0 && !shares_file_system(broker, &broker->dirs.items[i]))
            total += broker->dirs.items[i].total_bytes;
    return total;
}
