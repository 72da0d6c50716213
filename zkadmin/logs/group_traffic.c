#include "logs/group_traffic.h"

#include "base/clock.h"
#include "model/bounds.h"
#include "model/view.h"

#include <math.h>

/* A group without members has stopped, runs now and then, or picks its partitions itself, as Flink does. It counts
 * while it is behind by no more than this much traffic, and this part of the log. */
#define BEHIND_AT_MOST_MS HOUR_MS
#define BEHIND_AT_MOST_SHARE 0.25
#define CONSOLE_GROUP "console-consumer-" /* each look of a person leaves one behind */

/* Of one topic. A commit past the end is as far off: it was of a topic that has been deleted since. */
static bool keeps_up(const struct group_partition *first, const struct group_partition *end, const struct sizes *sizes)
{
    double behind = 0, held = 0, bytes = 0, rate = 0;
    for (const struct group_partition *read = first; read < end; read++) {
        const struct partition_view *log = view_partition(sizes->view, read->topic, read->partition);
        const struct partition_size *size = sizes_entry(sizes, read->topic, read->partition);
        if (!size || !log || log->start_offset == OFFSET_UNKNOWN || read->committed == NO_COMMIT)
            continue;
        behind += fabs((double)log->end_offset - (double)read->committed);
        held += (double)(log->end_offset - log->start_offset);
        bytes += (double)size->bytes;
        rate += (double)size->bytes_in;
    }
    return behind <= BEHIND_AT_MOST_SHARE * held && behind * bytes * SECOND_MS <= held * rate * BEHIND_AT_MOST_MS;
}

/* True if that adds any bytes. Members that have the topic no longer leave their old commits behind. */
static bool add_reader(const struct consumer_group *group, const struct group_partition *first,
                       const struct group_partition *end, struct sizes *sizes)
{
    bool has_assignments = group->members > 0 && !group->rebalancing, adds = false;
    if (!has_assignments && (text_starts_with(group->name, CONSOLE_GROUP) || !keeps_up(first, end, sizes)))
        return false;
    for (const struct group_partition *read = first; read < end; read++) {
        struct partition_size *size = (struct partition_size *)sizes_entry(sizes, read->topic, read->partition);
        if (!size || (has_assignments && !read->assigned))
            continue;
        size->bytes_out = least(size->bytes_out + size->bytes_in, RATE_LIMIT);
        adds |= size->bytes_in > 0;
    }
    return adds;
}

void group_traffic_apply(const struct consumer_groups *groups, struct sizes *sizes)
{
    size_t readers = 0;
    VEC_EACH (group, groups) {
        const struct group_partition *all = group->partitions.items;
        bool reads = false;
        for (size_t first = 0, end = 0; first < group->partitions.count; first = end) {
            while (end < group->partitions.count && text_equal(all[end].topic, all[first].topic))
                end++;
            reads |= add_reader(group, all + first, all + end, sizes);
        }
        readers += reads;
    }
    sizes->has_bytes_out = readers > 0;
    sizes->origin.bytes_out = BYTES_OUT_GROUPS;
    sizes->origin.groups = readers;
    sizes->origin.lacks_groups = groups->gap != NULL;
    VEC_EACH (size, sizes)
        size->lacks_bytes_out =
            readers > 0 && (size->lacks_bytes_in || (groups->gap && size->bytes_in > 0 && size->bytes_out == 0));
}
