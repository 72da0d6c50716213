#include "logs/produce_rates.h"

#include "base/clock.h"

#include <math.h>

#define MESSAGE_SIZE_MEMORY 0.95 /* for each sample: a size that is no longer seen halves in about 15 of them */

const struct produce_rate *produce_rate_of(const struct produce_rates *rates, const char *topic, int32_t partition)
{
    struct partition_ref key = {topic, partition};
    const struct produce_rate *rate = rates ? VEC_SEARCH(rates, &key, move_compare) : NULL;
    return rate && rate->basis != RATE_UNKNOWN ? rate : NULL;
}

static bool is_compacted(const struct broker_view *broker, const char *topic)
{
    const char *policy = config_get(view_topic_config(broker, topic), KEY_CLEANUP_POLICY);
    return policy && strstr(policy, "compact");
}

bool log_is_measured(const struct partition_view *partition)
{
    return partition && partition->bytes != SIZE_UNKNOWN && partition->start_offset != OFFSET_UNKNOWN &&
           partition->end_offset != OFFSET_UNKNOWN;
}

static double mean_bytes_per_offset(const struct partition_view *partition)
{
    int64_t held = partition->end_offset - partition->start_offset;
    return held > 0 ? (double)partition->bytes / (double)held : 0;
}

static double bytes_per_offset_under_retention(const struct partition_view *old, const struct partition_view *new,
                                               double seen)
{
    double mean = mean_bytes_per_offset(new) > 0 ? mean_bytes_per_offset(new) : mean_bytes_per_offset(old);
    /* DeleteRecords moves the start within a segment and frees nothing, which inflates the mean. */
    return seen > 0 && (mean == 0 || mean > 2 * seen) ? seen : mean;
}

struct produce_rates produce_rates_between(struct arena *arena, const struct cluster_view *before,
                                           const struct cluster_view *after, const struct produce_rates *earlier)
{
    struct produce_rates rates = {0};
    VEC_EACH (new, &after->partitions) {
        const struct partition_view *old = view_partition(before, new->topic, new->partition);
        if (!log_is_measured(old) || !log_is_measured(new) || new->end_offset < old->end_offset)
            continue;
        const struct broker_view *old_leader = view_broker(before, old->leader);
        const struct broker_view *new_leader = view_broker(after, new->leader);
        int64_t sizes_ms = new_leader->sizes_ms - old_leader->sizes_ms;
        int64_t offsets_ms = new_leader->offsets_ms - old_leader->offsets_ms;
        if (sizes_ms <= 0 || offsets_ms <= 0)
            continue;
        double growth = (double)(new->bytes - old->bytes) * SECOND_MS / (double)sizes_ms;
        double offsets = (double)(new->end_offset - old->end_offset) * SECOND_MS / (double)offsets_ms;
        /* Each replica deletes its segments in its own time, so the sizes of two leaders cannot be compared. */
        bool same_start = old->leader == new->leader && old->start_offset == new->start_offset;
        bool compacted =
            is_compacted(new_leader, new->topic) || is_compacted(old_leader, new->topic) || (same_start && growth < 0);

        const struct produce_rate *last = produce_rate_of(earlier, new->topic, new->partition);
        struct produce_rate rate = {new->topic, new->partition, .bytes_per_offset = last ? last->bytes_per_offset : 0};
        bool only_grew = same_start && growth > 0 && offsets > 0;
        double bytes = growth;
        bool tiered = config_is_tiered(view_topic_config(new_leader, new->topic));
        rate.grew = offsets > 0;
        if (compacted || tiered) {
            /* The cleaner, or tiering, can only hide growth, so the highest figure is the best. It fades, as
             * messages may shrink. */
            if (only_grew)
                rate.bytes_per_offset = fmax(growth / offsets, MESSAGE_SIZE_MEMORY * rate.bytes_per_offset);
            rate.basis = tiered && rate.grew && rate.bytes_per_offset == 0 ? RATE_UNKNOWN : RATE_COMPACTED;
            bytes = offsets * (rate.bytes_per_offset > 0 ? rate.bytes_per_offset : mean_bytes_per_offset(new));
        } else if (!same_start) {
            rate.basis = RATE_FROM_OFFSETS;
            bytes = offsets * bytes_per_offset_under_retention(old, new, rate.bytes_per_offset);
        } else if (only_grew) {
            rate.bytes_per_offset = growth / offsets;
        }
        rate.trend = rate.basis != RATE_FROM_GROWTH ? LOG_LEVEL : new->start_offset > 0 ? LOG_TRIMMED : LOG_GROWS;
        rate.bytes_per_second = llround(fmin(bytes, (double)RATE_LIMIT));
        VEC_PUSH(arena, &rates, rate);
    }
    return rates;
}
