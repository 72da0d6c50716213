#include "kafka/history.h"

#include "kafka/requests.h"

/* Each look-up may read the disk, and holds one of the broker's request threads meanwhile. */
enum { LOOK_UPS_AT_ONCE = 200 };

struct search {
    struct log_history history;
    bool failed;
};

struct searches {
    VEC_FIELDS(struct search);
};

enum mark { MARK_SINCE, MARK_RECENT, MARK_AHEAD, MARK_OLDEST };

static struct log_mark *mark_of(struct log_history *history, enum mark mark)
{
    struct log_mark *marks[] = {&history->since, &history->recent, &history->ahead, &history->oldest};
    return marks[mark];
}

static bool is_wanted(const struct search *search, enum mark mark)
{
    bool has_since = search->history.since.offset != OFFSET_UNKNOWN;
    return !search->failed && (mark == MARK_SINCE || has_since == (mark != MARK_OLDEST));
}

static bool find_mark(struct link *link, struct searches *searches, enum mark mark, int64_t ms)
{
    struct arena *arena = link->channel.arena;
    struct plan partitions = {0};
    VEC_EACH (search, searches)
        if (is_wanted(search, mark))
            plan_add(arena, &partitions, search->history.topic, search->history.partition);
    if (partitions.count == 0 || ms == 0)
        return true;
    struct wire_reader reader;
    struct partition_results results;
    if (!exchange(link, request_offsets(arena, &partitions, ms, AS_CONSUMER), &reader))
        return false;
    if (!decode_offsets(&reader, &results))
        return exchange_invalid(link, &reader);
    VEC_SORT(&results, move_compare);
    VEC_EACH (search, searches) {
        if (!is_wanted(search, mark))
            continue;
        const struct partition_result *result = VEC_SEARCH(&results, search, move_compare);
        search->failed = !result || result->error || (result->offset != OFFSET_UNKNOWN && result->timestamp_ms < ms);
        if (!search->failed)
            *mark_of(&search->history, mark) = (struct log_mark){result->offset, result->timestamp_ms};
    }
    return true;
}

bool ask_histories(struct link *link, const struct round *round, const struct question *question,
                   struct broker_view *broker)
{
    struct arena *arena = link->channel.arena;
    const struct log_mark none = {.offset = OFFSET_UNKNOWN};
    struct searches all = {0};
    VEC_EACH (replica, &broker->replicas)
        if (replica->leader && replica->start_offset != OFFSET_UNKNOWN && replica->start_offset < replica->end_offset)
            VEC_PUSH(arena, &all,
                     (struct search){.history = {replica->topic, replica->partition, none, none, none, none}});
    for (size_t first = 0; first < all.count && !round->abandoned; first += LOOK_UPS_AT_ONCE) {
        size_t left = all.count - first;
        struct searches some = {.items = all.items + first, .count = left < LOOK_UPS_AT_ONCE ? left : LOOK_UPS_AT_ONCE};
        if (!find_mark(link, &some, MARK_SINCE, question->since_ms) ||
            !find_mark(link, &some, MARK_RECENT, question->recent_ms) ||
            !find_mark(link, &some, MARK_AHEAD, question->ahead_ms) ||
            !find_mark(link, &some, MARK_OLDEST, OFFSET_FIRST_WITH_TIME))
            return false;
        VEC_EACH (search, &some)
            if (!search->failed)
                VEC_PUSH(arena, &broker->histories, search->history);
    }
    return true;
}
