#include "balance/weights.h"

#include "model/bounds.h"
#include "model/replica_sizes.h"

enum {
    BRIDGED_ONE_IN = 100, /* partitions: guesses for so few hardly move a broker within its band */
    FAR_APART = 2,        /* times: segments that are deleted a little later make less of a difference */
};

enum direction { IN, OUT };

bool measure_is_rate(enum measure measure, const struct sizes *sizes)
{
    return measure == MEASURE_BYTES_IN ||
           (measure == MEASURE_LED && sizes && (sizes->has_bytes_out || sizes->has_bytes_in));
}

const struct partition_size *sizes_walk(const struct sizes *sizes, size_t *next, const char *topic, int32_t partition)
{
    struct partition_ref key = {topic, partition};
    for (; sizes && *next < sizes->count; ++*next) {
        int order = move_compare(&sizes->items[*next], &key);
        if (order >= 0)
            return order == 0 ? &sizes->items[(*next)++] : NULL;
    }
    return NULL;
}

/* Nothing has been written to an empty log, or read from it. */
static bool lacks_rate(const struct partition_size *entry, enum direction direction)
{
    return (direction == IN ? entry->lacks_bytes_in : entry->lacks_bytes_out) && entry->bytes != 0;
}

static double told_rate(const struct partition_size *entry, enum direction direction)
{
    return (double)most(0, direction == IN ? entry->bytes_in : entry->bytes_out);
}

/* Of the partitions of the entry's topic that have a rate, in whole bytes; negative if there are none. */
static double mean_rate_of_topic(const struct sizes *sizes, const struct partition_size *entry,
                                 enum direction direction)
{
    const struct partition_size *other = entry;
    double total = 0, count = 0;
    while (other > sizes->items && text_equal(other[-1].topic, entry->topic))
        other--;
    for (; other < sizes->items + sizes->count && text_equal(other->topic, entry->topic); other++) {
        bool is_told = direction == IN ? size_knows_bytes_in(sizes, other) : size_knows_bytes_out(sizes, other);
        total += is_told ? told_rate(other, direction) : 0;
        count += is_told;
    }
    return count > 0 ? (double)(int64_t)(total / count) : -1;
}

static struct rate_gap find_gap(const struct cluster *cluster, const struct sizes *sizes, enum direction direction)
{
    struct rate_gap gap = {.is_bridged = true};
    VEC_EACH (entry, sizes) {
        const struct topic *topic = lacks_rate(entry, direction) ? cluster_topic(cluster, entry->topic) : NULL;
        if (!topic || topic->deleting || !topic_partition(topic, entry->partition))
            continue;
        if (gap.partitions++ == 0)
            gap.first = (struct partition_ref){entry->topic, entry->partition};
        gap.is_bridged = gap.is_bridged && gap.partitions * BRIDGED_ONE_IN <= sizes->count &&
                         mean_rate_of_topic(sizes, entry, direction) >= 0;
    }
    return gap;
}

struct weighing weighing_of(const struct cluster *cluster, const struct sizes *sizes)
{
    struct weighing weighing = {.sizes = sizes};
    if (sizes && sizes->has_bytes_in)
        weighing.gap_in = find_gap(cluster, sizes, IN);
    if (sizes && sizes->has_bytes_out)
        weighing.gap_out = find_gap(cluster, sizes, OUT);
    weighing.bytes_in = weighing.gap_in.is_bridged;
    weighing.bytes_out = weighing.gap_out.is_bridged;
    return weighing;
}

static double rate_of(const struct sizes *sizes, const struct partition_size *entry, enum direction direction)
{
    double rate =
        lacks_rate(entry, direction) ? mean_rate_of_topic(sizes, entry, direction) : told_rate(entry, direction);
    return rate > 0 ? rate : 0;
}

/* Unknown consumers are taken to read everything once. Sizes stand in for rates that were never measured, but not for
 * those that were left out: the next plan, which has them again, would move the leaders back. */
struct weight weight_of(const struct weighing *weighing, const struct partition_size *entry, size_t replicas)
{
    struct weight weight = {.of = {[MEASURE_REPLICAS] = 1, [MEASURE_LEADERS] = 1}};
    if (!entry)
        return weight;
    double in = weighing->bytes_in ? rate_of(weighing->sizes, entry, IN) : 0;
    double out = weighing->bytes_out ? rate_of(weighing->sizes, entry, OUT) : in;
    double followers = replicas > 0 ? (double)replicas - 1 : 0;
    weight.of[MEASURE_BYTES] = (double)most(0, entry->bytes);
    weight.of[MEASURE_BYTES_IN] = in;
    weight.of[MEASURE_LED] =
        measure_is_rate(MEASURE_LED, weighing->sizes) ? out + followers * in : weight.of[MEASURE_BYTES];
    return weight;
}

bool replica_sizes_are_far_apart(const struct sizes *sizes, const struct partition_size *entry,
                                 const struct partition *partition)
{
    if (!sizes->from_brokers)
        return entry->replicas_differ;
    int64_t smallest = INT64_MAX, largest = 0;
    for (size_t i = 0; entry->replicas_differ && i < partition->replicas.count; i++) {
        int64_t bytes = replica_bytes_on(sizes, entry->topic, partition, partition->replicas.items[i]);
        smallest = least(smallest, bytes);
        largest = most(largest, bytes);
    }
    return largest / FAR_APART > smallest;
}
