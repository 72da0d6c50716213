#include "safety/disk_room.h"

#include "base/units.h"
#include "model/capacity.h"
#include "model/disks.h"

#include <math.h>

/* They may be spread over several directories. Counting all in the one that the last would get errs towards a smaller
 * batch, and never holds a single copy that fits. */
static const struct log_dir *dir_that_would_fill(const struct broker_view *broker, struct arrivals arrivals)
{
    const struct log_dir *dir =
        dir_for_new_replica(broker, arrivals.path, (int64_t)fmin(arrivals.last_bytes, (double)ROOM_UNKNOWN));
    if (!dir || dir_room(dir) == ROOM_UNKNOWN)
        return NULL;
    double kept_free = (double)dir->total_bytes * (100 - MOST_FILL_PERCENT) / 100;
    return (double)dir->usable_bytes - arrivals.bytes < kept_free ? dir : NULL;
}

const char *disk_shortage(struct arena *arena, const struct cluster *cluster, const struct capacities *capacities,
                          broker_id id, struct arrivals arrivals)
{
    const struct broker_view *broker = view_disks(cluster->view, id);
    if (!broker || cluster->view->narrowed)
        return NULL;
    const struct log_dir *dir = dir_that_would_fill(broker, arrivals);
    if (dir)
        return arena_printf(arena, "the disk of %s on broker %d would be over %d%% full",
                            text_printable(arena, dir->path), id, MOST_FILL_PERCENT);
    double held = 0;
    VEC_EACH (each, &broker->dirs)
        held += (double)each->replica_bytes;
    int64_t capacity = capacity_of(capacities, NULL, id);
    if (capacity == 0 || held + arrivals.bytes <= (double)capacity)
        return NULL;
    return arena_printf(arena, "the disks of broker %d would be over their --capacity of %s", id,
                        bytes_text(arena, capacity));
}

double arriving_bytes(const struct cluster *cluster, const char *topic, int32_t partition, int64_t recorded)
{
    const struct partition_view *told = view_partition(cluster->view, topic, partition);
    int64_t bytes = told && told->bytes != SIZE_UNKNOWN ? told->bytes : recorded;
    return bytes > 0 ? (double)bytes : 0;
}
