#include "safety/coordinator_load.h"

#include "base/units.h"
#include "model/bounds.h"
#include "model/replica_sizes.h"

/* A compacted log is its open segment and little more, and Kafka gives these topics segments of 100 MB. */
enum { SEGMENTS_OF_A_HUGE_LOG = 10, MOST_NAMED = 3 };
#define LEAST_HUGE_BYTES INT64_C(1000000000)

int64_t huge_coordinator_log_bytes(const struct cluster *cluster, const char *topic)
{
    int64_t segment_bytes = 0;
    VEC_EACH (config, &cluster->configs)
        if (text_equal(entity_topic(config->entity), topic))
            config_get_number(config, KEY_SEGMENT_BYTES, &segment_bytes);
    return most(LEAST_HUGE_BYTES, least(segment_bytes, INT32_MAX) * SEGMENTS_OF_A_HUGE_LOG);
}

static int64_t bytes_to_read(const struct sizes *sizes, const struct move *change, const struct partition *partition)
{
    if (change->target.count > 0)
        return replica_bytes_on(sizes, change->topic, partition, brokers_first(change->target));
    int64_t bytes = SIZE_UNKNOWN;
    VEC_EACH (id, &partition->replicas)
        bytes = most(bytes, replica_bytes_on(sizes, change->topic, partition, *id));
    return bytes;
}

const char *slow_coordinators_text(struct arena *arena, const struct cluster *cluster, const struct sizes *sizes,
                                   const struct plan *changes)
{
    struct names huge = {0};
    bool of_groups = false;
    VEC_EACH (change, changes) {
        const struct partition *partition =
            topic_is_kafkas_own(change->topic) ? cluster_partition(cluster, change->topic, change->partition) : NULL;
        int64_t bytes = partition ? bytes_to_read(sizes, change, partition) : SIZE_UNKNOWN;
        if (bytes < LEAST_HUGE_BYTES || bytes < huge_coordinator_log_bytes(cluster, change->topic))
            continue;
        VEC_PUSH(arena, &huge, arena_printf(arena, "%s (%s)", move_name(arena, change), bytes_text(arena, bytes)));
        of_groups |= text_equal(change->topic, TOPIC_OFFSETS);
    }
    if (huge.count == 0)
        return NULL;
    return arena_printf(arena,
                        "a new leader of %s must read all of it first, and the %s there wait that long: minutes for "
                        "each few GB",
                        names_text(arena, &huge, MOST_NAMED), of_groups ? "consumer groups" : "transactions");
}
