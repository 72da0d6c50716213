#include "overview/overview.h"

#include "model/disks.h"
#include "model/paths.h"
#include "model/transit.h"

enum { TOP_TOPICS = 5 };

enum partition_health partition_health_of(const struct cluster *cluster, const struct topic *topic,
                                          const struct partition *partition)
{
    if (topic->deleting)
        return PARTITION_HEALTHY;
    if (partition_leader(cluster, partition) == NO_BROKER)
        return partition_is_starting(cluster, topic, partition) ||
                       cluster_unreadable(cluster, STATE_PATH, topic->name, partition->id)
                   ? PARTITION_HEALTHY
                   : PARTITION_OFFLINE;
    bool lacks_replica = !partition_all_in_sync(cluster, partition, partition->replicas) &&
                         !partition_is_moving(cluster, topic->name, partition) &&
                         (topic->config_unread || !topic_has_placement_constraints(cluster, topic->name));
    return lacks_replica ? PARTITION_OUT_OF_SYNC : PARTITION_HEALTHY;
}

static struct broker_state *state_of(const struct overview *overview, broker_id id)
{
    const struct broker_change *row = plan_cost_broker(&overview->usage, id);
    return &overview->states[row - overview->usage.brokers.items];
}

static void count_state(struct overview *overview, const struct topic *topic, const struct partition *partition)
{
    const struct cluster *cluster = overview->cluster;
    const struct broker_change *leader = plan_cost_broker(&overview->usage, partition_leader(cluster, partition));
    if (leader)
        overview->leading[leader - overview->usage.brokers.items]++;
    enum partition_health health = partition_health_of(cluster, topic, partition);
    overview->offline += health == PARTITION_OFFLINE;
    overview->out_of_sync += health == PARTITION_OUT_OF_SYNC;
    if (health != PARTITION_HEALTHY)
        VEC_EACH (id, &partition->replicas)
            state_of(overview, *id)->out_of_sync += !replica_is_in_sync(cluster, partition, *id);
}

static void count_traffic(struct overview *overview, const struct partition *partition,
                          const struct partition_size *size)
{
    broker_id leader = partition_leader(overview->cluster, partition);
    if (!brokers_contain(partition->replicas, leader))
        return;
    struct broker_traffic *led = &state_of(overview, leader)->traffic;
    bool known = size_knows_bytes_in(overview->sizes, size);
    int64_t produced = size ? size->bytes_in : 0;
    amount_add(&led->from_producers, known, produced);
    amount_add(&led->to_consumers, size_knows_bytes_out(overview->sizes, size), size ? size->bytes_out : 0);
    VEC_EACH (id, &partition->replicas) {
        if (*id == leader || !broker_is_alive(overview->cluster, *id))
            continue;
        amount_add(&led->to_followers, known, produced);
        amount_add(&state_of(overview, *id)->traffic.from_leaders, known, produced);
    }
}

static bool has_told_disks(const struct overview *overview, broker_id id)
{
    const struct broker_view *told = view_broker(overview->sizes->view, id);
    return overview->sizes->from_brokers && told && told->log_dirs_answer.status == ANSWER_OK;
}

static struct topic_total count_load(struct arena *arena, struct overview *overview, const struct topic *topic)
{
    struct topic_total total = {topic->name, .partitions = (int64_t)topic->partitions.count};
    VEC_EACH (partition, &topic->partitions) {
        const struct partition_size *size = sizes_entry(overview->sizes, topic->name, partition->id);
        count_traffic(overview, partition, size);
        if (!size) {
            VEC_EACH (id, &partition->replicas)
                state_of(overview, *id)->lacks_bytes |= !has_told_disks(overview, *id);
            continue;
        }
        if (size->lacks_bytes_in)
            plan_add(arena, &overview->unmeasured, topic->name, partition->id);
        add_bytes(&total.bytes, size->bytes);
        add_bytes(&total.bytes_in, size->bytes_in);
        VEC_EACH (id, &partition->replicas) {
            add_bytes(&total.replicated_bytes, size->bytes);
            add_bytes(&state_of(overview, *id)->bytes_in, size->bytes_in);
        }
    }
    return total;
}

/* A replica that is behind holds less than its partition's size, and a stray one takes room too. */
static int64_t bytes_held(const struct overview *overview, const struct broker_change *row)
{
    if (!has_told_disks(overview, row->id))
        return row->before.bytes;
    const struct broker_view *told = view_broker(overview->sizes->view, row->id);
    const struct cluster *cluster = overview->cluster;
    int64_t bytes = 0;
    VEC_EACH (replica, &told->replicas)
        if (!cluster->only_topics || (cluster_has_loaded(cluster, replica->topic) &&
                                      cluster_partition(cluster, replica->topic, replica->partition)))
            add_bytes(&bytes, replica->bytes);
    return bytes;
}

static int compare_larger(const void *left, const void *right)
{
    const struct topic_total *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : compare_by_name(a, b);
}

static int compare_busier(const void *left, const void *right)
{
    const struct topic_total *a = left, *b = right;
    return a->bytes_in != b->bytes_in ? COMPARE(b->bytes_in, a->bytes_in) : compare_by_name(a, b);
}

static void keep_first(struct topic_totals *totals, int (*compare)(const void *, const void *))
{
    VEC_SORT(totals, compare);
    totals->count = totals->count < TOP_TOPICS ? totals->count : TOP_TOPICS;
}

static void count_loads(struct arena *arena, struct overview *overview)
{
    VEC_EACH (topic, &overview->cluster->topics) {
        struct topic_total total = count_load(arena, overview, topic);
        if (total.bytes > 0)
            VEC_PUSH(arena, &overview->largest, total);
        if (total.bytes_in > 0)
            VEC_PUSH(arena, &overview->busiest, total);
    }
    keep_first(&overview->largest, compare_larger);
    keep_first(&overview->busiest, compare_busier);
    VEC_EACH (row, &overview->usage.brokers)
        state_of(overview, row->id)->bytes = bytes_held(overview, row);
}

static struct disk_moves moves_between_disks(struct arena *arena, const struct cluster *cluster, const struct run *run)
{
    struct disk_moves moves = view_disk_moves(arena, cluster->view);
    for (size_t i = 0; run && i < run->head.disk_moves.count; i++)
        if (!view_disks(cluster->view, run->head.disk_moves.items[i].broker))
            VEC_PUSH(arena, &moves, run->head.disk_moves.items[i]);
    VEC_SORT(&moves, disk_move_compare);
    return moves;
}

struct overview overview_of(struct arena *arena, const struct cluster *cluster, const struct run *run,
                            const struct sizes *sizes)
{
    struct plan_cost_input input = {.cluster = cluster, .plan = &(struct plan){0}, .run = run, .sizes = sizes};
    struct overview overview = {.cluster = cluster,
                                .run = run,
                                .sizes = sizes,
                                .usage = plan_cost_of(arena, &input),
                                .in_flight = cluster_moves_in_flight(arena, cluster)};
    overview.leading = ARENA_NEW(arena, int64_t, overview.usage.brokers.count);
    overview.states = ARENA_NEW(arena, struct broker_state, overview.usage.brokers.count);
    VEC_EACH (broker, &overview.usage.brokers)
        overview.replicas += broker->before.replicas;
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        count_state(&overview, topic, partition);
    if (sizes)
        count_loads(arena, &overview);
    overview.between_disks = moves_between_disks(arena, cluster, run);
    return overview;
}

const struct broker_view *overview_disks(const struct overview *overview, broker_id id)
{
    return overview->sizes ? view_disks(overview->sizes->view, id) : NULL;
}

const char *overview_log_dir(const struct overview *overview, broker_id id, const struct move *partition)
{
    const struct broker_view *told = overview_disks(overview, id);
    return replica_path(told, view_replica(told, partition->topic, partition->partition));
}
