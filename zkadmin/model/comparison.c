#include "model/comparison.h"

#include "base/clock.h"

#include <string.h>

static int compare_id_to_change(const void *id, const void *change)
{
    return COMPARE(*(const broker_id *)id, ((const struct broker_change *)change)->id);
}

struct broker_change *comparison_broker(const struct comparison *comparison, broker_id id)
{
    return VEC_SEARCH(&comparison->brokers, &id, compare_id_to_change);
}

bool change_overfills(const struct broker_change *change, int64_t capacity)
{
    return capacity > 0 && change->bytes_in > 0 && change->peak.bytes > capacity;
}

struct id_vector {
    VEC_FIELDS(broker_id);
};

static void add_unregistered(struct arena *arena, const struct cluster *cluster, struct broker_list list,
                             struct id_vector *ids)
{
    VEC_EACH (id, &list)
        if (!cluster_broker(cluster, *id))
            VEC_PUSH(arena, ids, *id);
}

static bool counts_topic(const struct comparison_input *input, const struct topic *topic)
{
    return !input->topics || names_contain(input->topics, topic->name);
}

static void list_brokers(struct arena *arena, const struct comparison_input *input, struct comparison *comparison)
{
    const struct cluster *cluster = input->cluster;
    struct id_vector ids = {0};
    VEC_EACH (broker, &cluster->brokers)
        VEC_PUSH(arena, &ids, broker->id);
    VEC_EACH (topic, &cluster->topics)
        if (counts_topic(input, topic))
            VEC_EACH (partition, &topic->partitions)
                add_unregistered(arena, cluster, partition->replicas, &ids);
    if (input->moves_ended)
        VEC_EACH (move, &cluster->reassignment.moves)
            add_unregistered(arena, cluster, move->target, &ids);
    VEC_EACH (move, input->plan)
        add_unregistered(arena, cluster, move->target, &ids);

    struct broker_list sorted = brokers_sorted_unique(arena, (struct broker_list){ids.items, ids.count});
    VEC_EACH (id, &sorted)
        VEC_PUSH(arena, &comparison->brokers,
                 (struct broker_change){.id = *id, .broker = cluster_broker(cluster, *id)});
}

/* A sizes file can name any amount, and a total must not wrap. */
static void add_bytes(int64_t *total, int64_t bytes)
{
    *total = bytes > INT64_MAX - *total ? INT64_MAX : *total + bytes;
}

static void add_replica(struct usage *usage, bool leads, int64_t bytes)
{
    usage->replicas++;
    usage->leaders += leads;
    add_bytes(&usage->bytes, bytes);
}

struct partition_change {
    struct broker_list held, before, after; /* `held` is on disk now, which in mid-move is more than `before` */
    broker_id source;
    int64_t bytes;
};

static void count_on_broker(struct comparison *comparison, const struct partition_change *change, broker_id id)
{
    struct broker_change *broker = comparison_broker(comparison, id);
    bool had = brokers_contain(change->before, id), has = brokers_contain(change->after, id);
    bool led = brokers_first(change->before) == id, leads = brokers_first(change->after) == id;
    add_replica(&broker->peak, led || leads, change->bytes);
    if (had)
        add_replica(&broker->before, led, change->bytes);
    if (has)
        add_replica(&broker->after, leads, change->bytes);
    comparison->drops += had && !has;
    if (had || !has)
        return;
    comparison->copies++;
    broker->copies_in++;
    add_bytes(&comparison->bytes_copied, change->bytes);
    add_bytes(&broker->bytes_in, change->bytes);
    struct broker_change *source = comparison_broker(comparison, change->source);
    if (source)
        add_bytes(&source->bytes_out, change->bytes);
}

static void count_partition(struct arena *arena, const struct comparison_input *input, struct comparison *comparison,
                            const char *topic, const struct partition *partition, const struct move *move)
{
    struct partition_change change = {
        .held = partition->replicas,
        .before = settled_replicas(arena, input->cluster, input->run, topic, partition),
        .source = partition_leader(input->cluster, partition),
        .bytes = input->sizes ? sizes_find(input->sizes, topic, partition->id) : 0,
    };
    bool moving = partition_is_moving(input->cluster, topic, partition);
    if (moving && input->moves_ended)
        change.held = change.before = transit_target(arena, input->cluster, topic, partition);
    change.after = move ? move->target : change.before;
    if (change.source == NO_BROKER)
        change.source = brokers_first(change.before);
    if (change.bytes == SIZE_UNKNOWN) {
        plan_add(arena, &comparison->unsized, topic, partition->id);
        change.bytes = 0;
    }
    comparison->partitions++;
    comparison->in_flight += moving;
    comparison->changed += !brokers_equal(change.before, change.after);
    comparison->leader_changes += brokers_first(change.before) != brokers_first(change.after);
    VEC_EACH (id, &change.held)
        count_on_broker(comparison, &change, *id);
    VEC_EACH (id, &change.after)
        if (!brokers_contain(change.held, *id))
            count_on_broker(comparison, &change, *id);
}

static int compare_to_partition(const struct move *move, const char *topic, int32_t partition)
{
    int by_topic = strcmp(move->topic, topic);
    return by_topic ? by_topic : COMPARE(move->partition, partition);
}

/* The plan and the cluster are sorted alike, so one pass pairs them. */
static void count_partitions(struct arena *arena, const struct comparison_input *input, struct comparison *comparison)
{
    const struct plan *plan = input->plan;
    size_t next = 0;
    VEC_EACH (topic, &input->cluster->topics) {
        if (!counts_topic(input, topic))
            continue;
        VEC_EACH (partition, &topic->partitions) {
            int order = 1;
            while (next < plan->count &&
                   (order = compare_to_partition(&plan->items[next], topic->name, partition->id)) < 0)
                next++;
            count_partition(arena, input, comparison, topic->name, partition, order == 0 ? &plan->items[next] : NULL);
        }
    }
}

static void widen_range(int64_t *least, int64_t *most, int64_t value, bool first)
{
    *least = first || value < *least ? value : *least;
    *most = first || value > *most ? value : *most;
}

static void widen_spread(struct spread *spread, struct usage usage, bool first)
{
    widen_range(&spread->least.replicas, &spread->most.replicas, usage.replicas, first);
    widen_range(&spread->least.leaders, &spread->most.leaders, usage.leaders, first);
    widen_range(&spread->least.bytes, &spread->most.bytes, usage.bytes, first);
}

static void measure_spread(struct comparison *comparison, struct broker_list chosen)
{
    size_t before = 0, after = 0;
    VEC_EACH (broker, &comparison->brokers) {
        bool stays = chosen.count ? brokers_contain(chosen, broker->id)
                                  : broker->after.replicas > 0 || broker->before.replicas == 0;
        if (stays || broker->before.replicas > 0)
            widen_spread(&comparison->before, broker->before, before++ == 0);
        if (stays)
            widen_spread(&comparison->after, broker->after, after++ == 0);
    }
}

/* A throttle holds for each broker and direction, so the busiest of those sets the time. */
static int64_t copy_time_ms(const struct comparison *comparison)
{
    if (!comparison->has_sizes || comparison->throttle <= 0)
        return -1;
    int64_t busiest = 0;
    VEC_EACH (broker, &comparison->brokers) {
        busiest = broker->bytes_in > busiest ? broker->bytes_in : busiest;
        busiest = broker->bytes_out > busiest ? broker->bytes_out : busiest;
    }
    double ms = (double)busiest * (double)SECOND_MS / (double)comparison->throttle;
    return ms < (double)INT64_MAX ? (int64_t)ms : INT64_MAX;
}

struct comparison comparison_of(struct arena *arena, const struct comparison_input *input)
{
    struct comparison comparison = {.has_sizes = input->sizes != NULL,
                                    .has_all_topics = !input->topics,
                                    .moves_ended = input->moves_ended,
                                    .throttle = input->throttle};
    list_brokers(arena, input, &comparison);
    count_partitions(arena, input, &comparison);
    measure_spread(&comparison, input->brokers);
    comparison.copy_ms = copy_time_ms(&comparison);
    return comparison;
}
