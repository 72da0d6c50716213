#include "model/transit.h"

struct broker_list transit_unmarked(struct arena *arena, const struct partition *partition)
{
    return brokers_without(arena, partition->replicas, partition->adding);
}

const struct move_record *open_run_record(const struct run *run, const char *topic, int32_t partition)
{
    const struct move *move = run_is_open(run) && run->body ? plan_find(&run->body->plan, topic, partition) : NULL;
    return move ? &run->body->records[move - run->body->plan.items] : NULL;
}

/* Before Kafka 2.4 nothing marks the new replicas. Those outside the target are old for certain; the rest is made up to
 * the size of the target from its members, first those in sync. That serves for counting, never for going back. */
static struct broker_list likely_originals(struct arena *arena, const struct partition *partition,
                                           struct broker_list target)
{
    struct broker_list leaving = brokers_without(arena, partition->replicas, target);
    struct broker_list isr = partition->state ? partition->state->isr : target;
    struct broker_list in_sync = brokers_without(arena, target, brokers_without(arena, target, isr));
    struct broker_list likely = brokers_union(arena, leaving, in_sync);
    size_t most = leaving.count > target.count ? leaving.count : target.count;
    likely.count = likely.count < most ? likely.count : most;
    return likely;
}

struct broker_list settled_replicas(struct arena *arena, const struct cluster *cluster, const struct run *run,
                                    const char *topic, const struct partition *partition)
{
    const struct move *requested = plan_find(&cluster->reassignment.moves, topic, partition->id);
    bool begun = requested && brokers_contain_all(partition->replicas, requested->target);
    bool marked = partition_is_marked(partition);
    if (!begun && !marked)
        return partition->replicas;
    const struct move_record *record = open_run_record(run, topic, partition->id);
    if (record && brokers_contain_all(partition->replicas, record->original))
        return record->original;
    struct broker_list settled =
        marked ? transit_unmarked(arena, partition) : likely_originals(arena, partition, requested->target);
    /* The order is lost in flight, and the leader is the best sign of who came first. */
    broker_id leader = partition_known_leader(cluster, partition);
    return brokers_contain(settled, leader) ? brokers_led_by(arena, leader, settled) : settled;
}

bool is_in_transit(const struct cluster *cluster, const struct run *run, const char *topic,
                   const struct partition *partition)
{
    return partition_is_moving(cluster, topic, partition) || open_run_record(run, topic, partition->id);
}

struct factors topic_factors(const struct cluster *cluster, const struct run *run, const struct topic *topic)
{
    struct factors factors = {SIZE_MAX, 0};
    VEC_EACH (partition, &topic->partitions) {
        if (is_in_transit(cluster, run, topic->name, partition))
            continue;
        size_t factor = partition->replicas.count;
        factors.least = factor < factors.least ? factor : factors.least;
        factors.most = factor > factors.most ? factor : factors.most;
    }
    return factors;
}

struct broker_list arrived_replicas(const struct plan *in_flight, const char *topic, const struct partition *partition)
{
    const struct move *move = in_flight->count ? plan_find(in_flight, topic, partition->id) : NULL;
    return move && brokers_are_legal_replicas(move->target) ? move->target : partition->replicas;
}

struct broker_list transit_target(struct arena *arena, const struct cluster *cluster, const char *topic,
                                  const struct partition *partition)
{
    const struct move *requested = plan_find(&cluster->reassignment.moves, topic, partition->id);
    return requested ? requested->target : brokers_without(arena, partition->replicas, partition->removing);
}

struct plan cluster_moves_in_flight(struct arena *arena, const struct cluster *cluster)
{
    const struct plan *requested = &cluster->reassignment.moves;
    struct plan moves = {.items = arena_copy(arena, requested->items, requested->count, sizeof(struct move)),
                         .count = requested->count};
    CLUSTER_EACH_PARTITION (topic, partition, cluster) {
        if (!partition_is_marked(partition) || plan_find(requested, topic->name, partition->id))
            continue;
        struct broker_list target = transit_target(arena, cluster, topic->name, partition);
        VEC_PUSH(arena, &moves, (struct move){.topic = topic->name, .partition = partition->id, .target = target});
    }
    plan_sort(&moves);
    return moves;
}

/* A controller of 2.4 or later that inherits a move from an older one takes old and new replicas for the originals,
 * and marks none as new. That looks like a move that only drops replicas, unless we know that it saw the request come.
 */
static bool may_be_inherited(const struct cluster *cluster, const struct partition *partition)
{
    const struct request *request = &cluster->reassignment;
    bool seen_to_come = request->version == 0 && request->changed_zxid > cluster->controller.elected_zxid;
    return partition->adding.count == 0 && !seen_to_come;
}

struct broker_list originals_in_znodes(struct arena *arena, const struct cluster *cluster, const struct topic *topic,
                                       const struct partition *partition)
{
    const struct move *request = plan_find(&cluster->reassignment.moves, topic->name, partition->id);
    bool not_begun = request && (!brokers_are_legal_replicas(request->target) ||
                                 !brokers_contain_all(partition->replicas, request->target));
    /* A controller that had read such a request would have finished this move. */
    not_begun |=
        request && cluster->reassignment.has_log_dirs && partition_all_in_sync(cluster, partition, request->target);
    if (not_begun || (topic->marks_moves && !(request && may_be_inherited(cluster, partition))))
        return transit_unmarked(arena, partition);
    return (struct broker_list){0};
}

struct broker_list transit_origin_of_run(struct arena *arena, const struct cluster *cluster, const struct run *run,
                                         const char *topic, const struct partition *partition)
{
    const struct move_record *record = open_run_record(run, topic, partition->id);
    if (!record)
        return settled_replicas(arena, cluster, run, topic, partition);
    return move_origin(record, run->body->plan.items[record - run->body->records].target, partition);
}
