#include "logs/traffic.h"

#include "model/view.h"

#include <math.h>

void traffic_settle(struct traffic *traffic)
{
    VEC_SORT(traffic, move_compare);
    for (size_t i = traffic->count; i-- > 1;)
        if (move_compare(&traffic->items[i - 1], &traffic->items[i]) == 0)
            traffic->items[i - 1].bytes_per_second += traffic->items[i].bytes_per_second;
    VEC_UNIQUE(traffic, move_compare);
}

static const struct traffic_rate *rate_of(const struct traffic *traffic, const char *topic, int32_t partition)
{
    struct partition_ref key = {topic, partition};
    return VEC_SEARCH(traffic, &key, move_compare);
}

static int64_t whole_rate(double rate)
{
    return llround(fmin(rate, (double)RATE_LIMIT));
}

static void apply_to_topic(const struct traffic *traffic, struct partition_size *first, struct partition_size *end)
{
    const struct traffic_rate *whole = rate_of(traffic, first->topic, WHOLE_TOPIC);
    double rest = whole ? whole->bytes_per_second : 0, bytes_in = 0, bytes = 0, count = 0;
    for (const struct partition_size *size = first; size < end; size++) {
        const struct traffic_rate *own = rate_of(traffic, size->topic, size->partition);
        if (own) {
            rest = fmax(rest - own->bytes_per_second, 0);
            continue;
        }
        bytes_in += (double)size->bytes_in;
        bytes += (double)size->bytes;
        count++;
    }
    for (struct partition_size *size = first; size < end; size++) {
        const struct traffic_rate *own = rate_of(traffic, size->topic, size->partition);
        size->lacks_bytes_out = false;
        size->bytes_out = whole_rate(own            ? own->bytes_per_second
                                     : bytes_in > 0 ? rest * (double)size->bytes_in / bytes_in
                                     : bytes > 0    ? rest * (double)size->bytes / bytes
                                                    : rest / count);
    }
}

struct names traffic_apply(struct arena *arena, const struct traffic *traffic, struct sizes *sizes)
{
    struct names known = {0}, unknown = {0};
    for (size_t first = 0, end = 0; first < sizes->count; first = end) {
        while (end < sizes->count && text_equal(sizes->items[end].topic, sizes->items[first].topic))
            end++;
        apply_to_topic(traffic, sizes->items + first, sizes->items + end);
        VEC_PUSH(arena, &known, sizes->items[first].topic);
    }
    VEC_EACH (rate, traffic)
        if (!names_contain(&known, rate->topic))
            VEC_PUSH(arena, &unknown, rate->topic);
    names_sort_unique(&unknown);
    sizes->has_bytes_out = true;
    sizes->origin.bytes_out = BYTES_OUT_MONITORING;
    return unknown;
}
