#include "logs/group_lag.h"

#include "model/bounds.h"
#include "model/capacity.h"

struct group_lag group_partition_lag(const struct group_partition *read, const struct cluster_view *view)
{
    if (read->committed == NO_COMMIT)
        return (struct group_lag){0};
    const struct partition_view *log = view_partition(view, read->topic, read->partition);
    if (!log || log->start_offset == OFFSET_UNKNOWN || log->end_offset == OFFSET_UNKNOWN)
        return (struct group_lag){.unknown = 1};
    int64_t messages = most(log->end_offset - read->committed, 0), held = log->end_offset - log->start_offset;
    double share = held > 0 ? (double)least(messages, held) / (double)held : 0;
    return (struct group_lag){.messages = messages,
                              .bytes = (int64_t)(share * (double)most(log->bytes, 0)),
                              .partitions = 1,
                              .before_start =
                                  read->committed<log->start_offset, .past_end = read->committed> log->end_offset};
}

struct group_lag group_lag(const struct consumer_group *group, const struct cluster_view *view)
{
    struct group_lag sum = {0};
    VEC_EACH (read, &group->partitions) {
        struct group_lag lag = group_partition_lag(read, view);
        sum.messages = bytes_sum(sum.messages, lag.messages);
        sum.bytes = bytes_sum(sum.bytes, lag.bytes);
        sum.partitions += lag.partitions;
        sum.unknown += lag.unknown;
        sum.before_start += lag.before_start;
        sum.past_end += lag.past_end;
    }
    return sum;
}

int64_t unread_before_mark(const struct group_partition *read, const struct cluster_view *view)
{
    const struct partition_view *log = view_partition(view, read->topic, read->partition);
    if (!log || log->start_offset == OFFSET_UNKNOWN || read->committed == NO_COMMIT)
        return 0;
    const struct log_history *history = view_history(view, log);
    int64_t kept_from = history && history->since.offset != OFFSET_UNKNOWN ? history->since.offset : log->end_offset;
    return most(kept_from - most(read->committed, log->start_offset), 0);
}
