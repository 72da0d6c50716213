/* No request gives the last epoch of a follower's log. OffsetForLeaderEpoch is for leaders only, and the epoch beside
 * the latest offset is that of the last election which the broker heard of, however far behind its log is. But a
 * look-up by time gives the epoch of the message that it finds, so we halve our way to the newest timestamp. */
#include "kafka/log_tips.h"

#include "base/clock.h"
#include "kafka/pool.h"
#include "kafka/requests.h"

struct search {
    struct log_tip newest; /* so far */
    int64_t asked_ms;      /* the next question */
    int64_t none_from_ms;  /* no message is this new */
    bool over;
};

/* A task's data. */
struct searches {
    VEC_FIELDS(struct search);
    int64_t soon_ms; /* most logs end before this, which saves half of the questions */
};

static void learn(struct search *search, const struct partition_result *result, int64_t soon_ms)
{
    struct log_tip *newest = &search->newest;
    bool found = result && result->offset != OFFSET_UNKNOWN;
    if (!result || result->error || (found && (result->timestamp_ms < search->asked_ms || result->leader_epoch < 0))) {
        newest->leader_epoch = EPOCH_UNKNOWN;
        search->over = true;
        return;
    }
    if (found) {
        newest->leader_epoch = result->leader_epoch;
        newest->offset = result->offset;
        newest->timestamp_ms = result->timestamp_ms;
    } else {
        search->none_from_ms = search->asked_ms;
    }
    int64_t gap_ms = search->none_from_ms - newest->timestamp_ms, middle_ms = newest->timestamp_ms + gap_ms / 2;
    search->over = gap_ms <= 1;
    search->asked_ms = newest->timestamp_ms < soon_ms && soon_ms < middle_ms ? soon_ms : middle_ms;
}

static bool search_logs(struct session *session, struct broker_task *task)
{
    struct link *link = &session->link;
    struct searches *searches = task->data;
    while (link->versions.newest[API_LIST_OFFSETS] >= OFFSETS_WITH_EPOCHS && !task->round->abandoned) {
        struct plan partitions = {0};
        VEC(int64_t) times = {0};
        VEC_EACH (search, searches) {
            if (search->over)
                continue;
            plan_add(task->arena, &partitions, search->newest.topic, search->newest.partition);
            VEC_PUSH(task->arena, &times, search->asked_ms);
        }
        if (partitions.count == 0)
            break;
        struct wire_reader reader;
        struct partition_results results;
        if (!exchange(link, request_offsets_by_time(task->arena, &partitions, times.items), &reader))
            return false;
        if (!decode_offsets(&reader, &results))
            return exchange_invalid(link, &reader);
        VEC_SORT(&results, move_compare);
        VEC_EACH (search, searches)
            if (!search->over)
                learn(search, VEC_SEARCH(&results, search, move_compare), searches->soon_ms);
    }
    return true;
}

static struct searches *searches_for(struct arena *arena, const struct log_tips *tips, broker_id broker)
{
    struct searches *searches = ARENA_NEW(arena, struct searches, 1);
    searches->soon_ms = clock_wall_ms() + DAY_MS;
    VEC_EACH (tip, tips)
        if (tip->broker == broker)
            VEC_PUSH(arena, searches,
                     (struct search){.newest = {arena_strdup(arena, tip->topic), tip->partition, broker,
                                                .leader_epoch = EPOCH_UNKNOWN},
                                     .none_from_ms = INT64_MAX});
    return searches;
}

struct answer kafka_find_log_tips(struct arena *arena, struct kafka *kafka, const struct endpoints *brokers,
                                  struct log_tips *tips, int64_t timeout_ms)
{
    struct round *round = round_new(brokers);
    round->work = search_logs;
    for (struct broker_task *task = round->tasks; task < round->tasks + round->count; task++)
        task->data = searches_for(task->arena, tips, task->broker);
    pool_run(kafka, round, brokers, timeout_ms, true);
    struct answer answer = {.status = ANSWER_OK};
    for (const struct broker_task *task = round->tasks; task < round->tasks + round->count; task++) {
        if (task->outcome.status != ANSWER_OK) {
            answer = answer_copy(arena, task->outcome);
            continue;
        }
        const struct search *search = ((const struct searches *)task->data)->items;
        VEC_EACH (tip, tips) {
            if (tip->broker != task->broker)
                continue;
            const char *topic = tip->topic;
            *tip = search++->newest;
            tip->topic = topic;
        }
    }
    round_leave(kafka, round);
    return answer;
}
