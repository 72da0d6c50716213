#include "logs/mean_rates.h"

#include "base/clock.h"
#include "model/bounds.h"
#include "model/cluster.h"

#include <math.h>

enum { CLOCK_ERROR_SHARE = 24 };             /* a clock that is off by this part of the period changes a mean by 4% */
#define LEAST_CLOCK_ERROR_MS (5 * SECOND_MS) /* a message also waits in its producer's batch */
#define SHORTEST_SPAN_MS (10 * SECOND_MS)    /* a live measurement sees about as much, and needs no clock */
#define PURGED_WITHIN_MS (30 * MINUTE_MS)    /* retention by time or size seldom leaves less */
#define SENSIBLE_SINCE_MS INT64_C(1262304000000) /* 2010. Seconds that were sent as milliseconds lie in 1970 */
#define WHOLE_PERIOD_SHARE 0.95                  /* a log that covers this much is not called shorter */
#define SIZE_NOISE 1.1    /* between a new message and the mean one: less is put down to chance */
#define SIZE_MISMATCH 2.0 /* likewise: more than this shows that much of the log is gone */

struct period period_before(int64_t now_ms, int64_t length_ms)
{
    int64_t error_ms = most(length_ms / CLOCK_ERROR_SHARE, LEAST_CLOCK_ERROR_MS);
    int64_t since_ms = most(now_ms - length_ms, SENSIBLE_SINCE_MS);
    return (struct period){since_ms, most(now_ms - error_ms, since_ms), now_ms, now_ms + error_ms};
}

static bool is_found(struct log_mark mark)
{
    return mark.offset != OFFSET_UNKNOWN;
}

bool mean_rate_of(const struct partition_view *log, const struct log_history *history, struct period period,
                  bool compacted, struct mean_rate *mean)
{
    if (!log_is_measured(log))
        return false;
    int64_t held = log->end_offset - log->start_offset, period_ms = period.now_ms - period.since_ms;
    *mean = (struct mean_rate){log->topic, log->partition, .span_ms = period_ms, .quiet = log->end_offset > 0,
                               .trend = compacted               ? LOG_LEVEL
                                        : log->start_offset > 0 ? LOG_TRIMMED
                                                                : LOG_GROWS};
    if (held == 0)
        return true;
    if (!history || is_found(history->ahead))
        return false;
    if (!is_found(history->since))
        return is_found(history->oldest) && history->oldest.ms >= SENSIBLE_SINCE_MS;
    mean->quiet = !is_found(history->recent);
    mean->compacted = compacted;
    mean->offsets = most(log->end_offset - most(history->since.offset, log->start_offset), 0);
    mean->bytes_per_offset = (double)log->bytes / (double)held;
    mean->surviving_ms = period.now_ms - history->since.ms;
    /* With no older message, the log began in the period or retention has cut it. Its own time then tells the rate
     * that is to come, unless it is whole and has gone quiet. */
    if (history->since.offset <= log->start_offset && (log->start_offset > 0 || !mean->quiet)) {
        mean->span_ms = mean->surviving_ms;
        mean->purged = log->start_offset > 0 && mean->span_ms < PURGED_WITHIN_MS;
    }
    return mean->span_ms > 0 && mean->span_ms >= least(SHORTEST_SPAN_MS, period_ms / 2);
}

static bool doubts_size(const struct mean_rate *mean)
{
    return mean->compacted || mean->purged;
}

bool mean_needs_look(const struct mean_rate *mean)
{
    return mean->quiet || doubts_size(mean);
}

bool mean_is_refuted(const struct mean_rate *mean, const struct produce_rate *live)
{
    return mean->quiet && live && live->grew;
}

bool mean_needs_longer_look(const struct mean_rate *mean, const struct produce_rate *live)
{
    return mean_is_refuted(mean, live) || (doubts_size(mean) && live && live->grew && live->bytes_per_offset == 0);
}

static double seen_size(const struct mean_rate *mean, const struct produce_rates *live)
{
    const struct produce_rate *rate = produce_rate_of(live, mean->topic, mean->partition);
    return rate ? rate->bytes_per_offset : 0;
}

static double seen_size_of_topic(const struct mean_rate *first, const struct mean_rate *end,
                                 const struct produce_rates *live)
{
    double sum = 0, count = 0;
    for (const struct mean_rate *mean = first; mean < end; mean++) {
        double seen = seen_size(mean, live);
        sum += seen;
        count += seen > 0;
    }
    return count > 0 ? sum / count : 0;
}

/* The log's own mean is the steadier figure, so it stands unless new messages show that it is off. */
static struct mean_rate with_seen_size(struct mean_rate mean, double seen)
{
    /* The cleaner may have taken all that the period began with. */
    if (mean.compacted && seen > SIZE_MISMATCH * mean.bytes_per_offset)
        mean.span_ms = least(mean.span_ms, most(mean.surviving_ms, SECOND_MS));
    bool too_low = mean.compacted && seen > SIZE_NOISE * mean.bytes_per_offset;
    bool too_high = mean.purged && seen > 0 && mean.bytes_per_offset > SIZE_MISMATCH * seen;
    if (too_low || too_high)
        mean.bytes_per_offset = seen;
    return mean;
}

static void note_span(struct rate_origin *origin, const struct mean_rate *mean, struct period period)
{
    if ((double)mean->span_ms >= WHOLE_PERIOD_SHARE * (double)(period.now_ms - period.since_ms))
        return;
    origin->shortest_ms = origin->shorter_logs ? least(origin->shortest_ms, mean->span_ms) : mean->span_ms;
    origin->shorter_logs++;
}

void mean_rates_finish(struct arena *arena, const struct mean_rates *means, const struct produce_rates *live,
                       struct period period, struct produce_rates *rates, struct rate_origin *origin)
{
    double of_topic = 0;
    for (size_t i = 0, topic_end = 0; i < means->count; i++) {
        const struct mean_rate *told = &means->items[i];
        if (i == topic_end) {
            while (topic_end < means->count && text_equal(means->items[topic_end].topic, told->topic))
                topic_end++;
            of_topic = seen_size_of_topic(told, means->items + topic_end, live);
        }
        if (mean_is_refuted(told, produce_rate_of(live, told->topic, told->partition)))
            continue;
        double own = seen_size(told, live), seen = own > 0 ? own : of_topic;
        struct mean_rate mean = with_seen_size(*told, seen);
        double bytes = (double)mean.offsets * mean.bytes_per_offset * SECOND_MS / (double)mean.span_ms;
        VEC_PUSH(arena, rates,
                 (struct produce_rate){mean.topic, mean.partition, RATE_FROM_HISTORY,
                                       llround(fmin(bytes, (double)RATE_LIMIT)), .trend = mean.trend});
        note_span(origin, &mean, period);
        origin->quiet_compacted += mean.compacted && seen == 0 && !topic_is_kafkas_own(mean.topic);
    }
}
