#include "overview/group_list.h"

#include "logs/group_lag.h"
#include "model/paths.h"

/* Offsets can outlive their topic. */
static bool is_listed(const struct cluster *cluster, const char *topic)
{
    return cluster_has_loaded(cluster, topic) &&
           (cluster_topic(cluster, topic) || cluster_unreadable(cluster, TOPIC_PATH, topic));
}

/* A consumer that has been given no message has nothing to commit. */
static void add_partition(struct lag_total *total, const struct group_partition *read, const struct cluster_view *view)
{
    const struct partition_view *log = view_partition(view, read->topic, read->partition);
    bool told = log && log->start_offset != OFFSET_UNKNOWN && log->end_offset != OFFSET_UNKNOWN;
    bool uncommitted = told && read->committed == NO_COMMIT && log->end_offset > log->start_offset;
    struct group_lag lag = group_partition_lag(read, view);
    amount_add(&total->messages, told && !uncommitted, lag.messages);
    amount_add(&total->bytes, told && !uncommitted && (lag.messages == 0 || log->bytes != SIZE_UNKNOWN), lag.bytes);
    total->partitions++;
    total->uncommitted += uncommitted;
    total->untold += !told;
    total->before_start += lag.before_start;
    total->past_end += lag.past_end;
}

static int farthest_behind_first(const void *left, const void *right)
{
    const struct lag_total *a = left, *b = right;
    if (a->messages.sum != b->messages.sum)
        return COMPARE(b->messages.sum, a->messages.sum);
    return a->messages.has_unknown != b->messages.has_unknown
               ? COMPARE(b->messages.has_unknown, a->messages.has_unknown)
               : compare_by_name(a, b);
}

struct group_list group_list_of(struct arena *arena, const struct cluster *cluster,
                                const struct consumer_groups *groups, const struct cluster_view *view)
{
    struct group_list list = {.cluster = cluster, .gap = groups->gap};
    VEC_EACH (group, groups) {
        struct group_row row = {.lag.name = group->name, .group = group};
        VEC_EACH (read, &group->partitions) {
            if (row.topics.count == 0 || !text_equal(row.topics.items[row.topics.count - 1].name, read->topic)) {
                if (!is_listed(cluster, read->topic))
                    continue;
                VEC_PUSH(arena, &row.topics, (struct lag_total){.name = read->topic});
            }
            add_partition(&row.topics.items[row.topics.count - 1], read, view);
            add_partition(&row.lag, read, view);
        }
        VEC_SORT(&row.topics, farthest_behind_first);
        if (row.topics.count > 0)
            VEC_PUSH(arena, &list, row);
    }
    VEC_SORT(&list, farthest_behind_first);
    return list;
}
