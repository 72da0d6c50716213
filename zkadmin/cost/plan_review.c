#include "cost/plan_review.h"

#include "model/replica_sizes.h"

static int compare_topics(const void *left, const void *right)
{
    const struct topic_cost *a = left, *b = right;
    if (a->bytes_copied != b->bytes_copied)
        return COMPARE(b->bytes_copied, a->bytes_copied);
    return a->copies != b->copies ? COMPARE(b->copies, a->copies) : compare_by_name(a, b);
}

static int compare_moves(const void *left, const void *right)
{
    const struct move_cost *a = left, *b = right;
    if (a->bytes_copied != b->bytes_copied)
        return COMPARE(b->bytes_copied, a->bytes_copied);
    return a->copies != b->copies ? COMPARE(b->copies, a->copies) : move_compare(&a->change, &b->change);
}

static int64_t bytes_of_copies(int64_t bytes, int64_t copies)
{
    int64_t total = 0;
    for (int64_t i = 0; i < copies && bytes > 0; i++)
        add_bytes(&total, bytes);
    return total;
}

static struct topic_cost *topic_cost_for(struct arena *arena, struct plan_review *review, const char *topic)
{
    if (review->topics.count == 0 || !text_equal(review->topics.items[review->topics.count - 1].name, topic)) {
        VEC_PUSH(arena, &review->topics, (struct topic_cost){.name = topic});
        if (topic_is_internal(topic))
            VEC_PUSH(arena, &review->internal_topics, topic);
    }
    return &review->topics.items[review->topics.count - 1];
}

struct plan_review plan_review_of(struct arena *arena, const struct cluster *cluster, const struct diff *diff,
                                  const struct sizes *sizes)
{
    struct plan_review review = {0};
    VEC_EACH (change, &diff->placements) {
        const struct partition *partition = cluster_partition(cluster, change->topic, change->partition);
        struct move_cost move = {*change, partition ? new_replica_bytes(sizes, change->topic, partition) : SIZE_UNKNOWN,
                                 .copies = (int64_t)brokers_count_missing(change->before, change->after)};
        move.bytes_copied = bytes_of_copies(move.bytes, move.copies);
        if (move.copies > 0)
            VEC_PUSH(arena, &review.moves, move);
        struct topic_cost *topic = topic_cost_for(arena, &review, change->topic);
        topic->partitions++;
        topic->copies += move.copies;
        topic->leader_changes += brokers_first(change->before) != brokers_first(change->after);
        add_bytes(&topic->bytes_copied, move.bytes_copied);
        if (change->before.count == 1 || change->after.count == 1)
            plan_add(arena, &review.lone, change->topic, change->partition);
        int64_t dropped = (int64_t)brokers_count_missing(change->after, change->before);
        review.copies_back += dropped;
        add_bytes(&review.bytes_back, bytes_of_copies(move.bytes, dropped));
    }
    VEC_SORT(&review.topics, compare_topics);
    VEC_SORT(&review.moves, compare_moves);
    return review;
}
