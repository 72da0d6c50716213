#include "steps/strain.h"

#include "base/clock.h"
#include "base/units.h"
#include "model/cluster.h"

#include <stdio.h>

enum {
    LATENCY_JITTER_MS = 25,          /* a short pause of the garbage collector */
    ALWAYS_SLOW_MS = 500,            /* also for a broker that was never seen to be quick */
    MOST_FOLLOWERS = 400,            /* whose offsets cost the brokers little, once a second */
    FEWEST_FOLLOWERS_PER_BROKER = 4, /* in a large cluster, so that an idle one does not hide the lag */
};
#define USUAL_SPAN_MS (10 * MINUTE_MS) /* longer than any strain that a run lets last */

const char *strain_text(struct arena *arena, const struct strain *strain)
{
    if (strain->kind == STRAIN_LAG)
        return arena_printf(arena, "%s lags behind its leader on broker %d", strain->partition, strain->broker);
    if (strain->kind == STRAIN_SILENT)
        return arena_printf(arena, "broker %d does not answer", strain->broker);
    return arena_printf(arena, "broker %d answers slowly, in %s (at best %s)", strain->broker,
                        duration_text(arena, strain->latency_ms),
                        duration_text(arena, strain->usual_ms ? strain->usual_ms : 1));
}

static int64_t learn_usual_ms(struct arena *lasting, struct usual_latencies *all, const struct broker_view *broker,
                              int64_t now_ms)
{
    struct usual_latency first = {broker->id, broker->latency_ms, broker->latency_ms, now_ms};
    struct usual_latency *usual = VEC_FIND_ID(all, broker->id);
    if (!usual) {
        VEC_PUSH(lasting, all, first);
        VEC_SORT(all, compare_by_id);
        return broker->latency_ms;
    }
    if (now_ms - usual->newer_since_ms >= USUAL_SPAN_MS)
        *usual = (struct usual_latency){broker->id, usual->newer_ms, broker->latency_ms, now_ms};
    if (broker->latency_ms < usual->newer_ms)
        usual->newer_ms = broker->latency_ms;
    return usual->newer_ms < usual->older_ms ? usual->newer_ms : usual->older_ms;
}

void find_slow_brokers(struct arena *arena, struct strains *strains, struct arena *lasting,
                       struct usual_latencies *usual, const struct cluster_view *view, int64_t now_ms)
{
    VEC_EACH (broker, &view->brokers) {
        if (broker->answer.status == ANSWER_TIMED_OUT && broker->throttled)
            continue; /* that is our quota, not its load */
        if (broker->answer.status != ANSWER_OK) {
            VEC_PUSH(arena, strains, (struct strain){.broker = broker->id, .kind = STRAIN_SILENT});
            continue;
        }
        int64_t usual_ms = learn_usual_ms(lasting, usual, broker, now_ms);
        if (broker->latency_ms > 2 * usual_ms + LATENCY_JITTER_MS || broker->latency_ms >= ALWAYS_SLOW_MS)
            VEC_PUSH(arena, strains, (struct strain){broker->id, STRAIN_SLOW, broker->latency_ms, usual_ms, ""});
    }
}

static int compare_followers(const void *left, const void *right)
{
    const struct follower *a = left, *b = right;
    return a->broker != b->broker ? COMPARE(a->broker, b->broker) : move_compare(a, b);
}

static int compare_largest_first(const void *left, const void *right)
{
    const struct partition_view *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : move_compare(a, b);
}

struct followers choose_followers(struct arena *arena, const struct cluster_view *view, const struct followers *earlier)
{
    struct followers chosen = {0};
    struct arena *scratch = arena_new();
    VEC_EACH (broker, &view->brokers) {
        VEC(struct partition_view) followed = {0};
        VEC_EACH (replica, &broker->replicas) {
            const struct partition_view *partition = view_partition(view, replica->topic, replica->partition);
            if (!replica->future && partition && partition->leader != NO_BROKER && partition->leader != broker->id)
                VEC_PUSH(scratch, &followed, *partition);
        }
        VEC_SORT(&followed, compare_largest_first);
        size_t share = MOST_FOLLOWERS / view->brokers.count;
        for (size_t i = 0; i < followed.count && (i < share || i < FEWEST_FOLLOWERS_PER_BROKER); i++) {
            struct follower follower = {arena_strdup(arena, followed.items[i].topic), followed.items[i].partition,
                                        broker->id, OFFSET_UNKNOWN, false};
            const struct follower *known = VEC_SEARCH(earlier, &follower, compare_followers);
            follower.has_kept_up = known && known->has_kept_up;
            follower.due_offset = known ? known->due_offset : OFFSET_UNKNOWN;
            VEC_PUSH(arena, &chosen, follower);
        }
        arena_reset(scratch);
    }
    arena_free(scratch);
    VEC_SORT(&chosen, compare_followers);
    return chosen;
}

static bool falls_behind(struct follower *follower, const struct cluster_view *view)
{
    const struct partition_view *partition = view_partition(view, follower->topic, follower->partition);
    const struct replica_view *replica =
        view_replica(view_broker(view, follower->broker), follower->topic, follower->partition);
    int64_t due = follower->due_offset, end = replica ? replica->end_offset : OFFSET_UNKNOWN;
    follower->due_offset = partition ? partition->end_offset : OFFSET_UNKNOWN;
    if (end == OFFSET_UNKNOWN || follower->due_offset == OFFSET_UNKNOWN)
        return false;
    /* The present end is enough too: a log can be cut, or its topic created again. */
    bool keeps_up = end >= follower->due_offset || (due != OFFSET_UNKNOWN && end >= due);
    follower->has_kept_up |= keeps_up;
    return !keeps_up && due != OFFSET_UNKNOWN && follower->has_kept_up;
}

void find_lagging_followers(struct arena *arena, struct strains *strains, struct followers *followers,
                            const struct cluster_view *view, const struct plan *moving)
{
    broker_id named = NO_BROKER;
    VEC_EACH (follower, followers) {
        if (!falls_behind(follower, view) || follower->broker == named ||
            plan_find(moving, follower->topic, follower->partition))
            continue;
        struct strain strain = {.broker = named = follower->broker, .kind = STRAIN_LAG};
        snprintf(strain.partition, sizeof strain.partition, "%s-%d", follower->topic, follower->partition);
        VEC_PUSH(arena, strains, strain);
    }
}
