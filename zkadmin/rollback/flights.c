#include "rollback/flights.h"

#include "model/fate.h"

bool run_is_unfinished(const struct run *run)
{
    return run_is_open(run) || (run->head.id && run->head.kind == RUN_CANCEL && run->head.state == RUN_FAILED);
}

/* The submitted batch, and what the run itself has yet to turn back. */
static struct plan our_flights(struct arena *arena, const struct present *present)
{
    const struct run *run = present->run;
    struct plan ours = {0};
    if (!run_is_unfinished(run))
        return ours;
    bool *in_batch = ARENA_NEW(arena, bool, run->body->plan.count);
    VEC_EACH (entry, &run->head.batch)
        in_batch[entry->move] = run->head.batch.submitted;
    for (size_t i = 0; i < run->body->plan.count; i++) {
        const struct move *move = &run->body->plan.items[i];
        const struct move_record *record = &run->body->records[i];
        const struct partition *partition = run_partition(run, present->cluster, i);
        if (!partition)
            continue;
        bool arrived =
            brokers_equal(partition->replicas, move->target) || brokers_equal(partition->replicas, record->original);
        if (in_batch[i] ||
            (record->interrupted && (!arrived || partition_is_moving(present->cluster, move->topic, partition))))
            VEC_PUSH(arena, &ours, *move);
    }
    return ours;
}

static void add_missing(struct arena *arena, struct plan *plan, const struct plan *more)
{
    struct plan known = {.items = arena_copy(arena, plan->items, plan->count, sizeof *plan->items),
                         .count = plan->count};
    VEC_EACH (move, more)
        if (!plan_find(&known, move->topic, move->partition))
            VEC_PUSH(arena, plan, *move);
    plan_sort(plan);
}

/* Before 2.4 a move can go on with no request. It shows only as replicas beyond the originals. */
static struct plan grown_partitions(struct arena *arena, const struct cluster *cluster, const struct plan *originals)
{
    struct plan grown = {0};
    for (size_t i = 0; originals && i < originals->count; i++) {
        const struct move *original = &originals->items[i];
        const struct partition *partition = cluster_partition(cluster, original->topic, original->partition);
        if (partition && partition->replicas.count > original->target.count &&
            brokers_contain_all(partition->replicas, original->target))
            VEC_PUSH(arena, &grown, *original);
    }
    return grown;
}

struct plan partitions_to_take_back(struct arena *arena, const struct present *present, const struct plan *originals)
{
    struct plan plan = cluster_moves_in_flight(arena, present->cluster);
    struct plan ours = our_flights(arena, present), grown = grown_partitions(arena, present->cluster, originals);
    add_missing(arena, &plan, &ours);
    add_missing(arena, &plan, &grown);
    return plan;
}

/* What the znodes alone tell. From 2.4 they mark the new replicas, but lose the order of the old. */
static void read_originals(struct arena *arena, const struct cluster *cluster, struct flight *flight)
{
    const struct partition *partition = flight->partition;
    bool not_begun = !brokers_are_legal_replicas(flight->move->target) ||
                     !brokers_contain_all(partition->replicas, flight->move->target);
    flight->order_is_lost = partition_is_marked(partition);
    if (not_begun || cluster_topic(cluster, flight->move->topic)->marks_moves)
        flight->original = brokers_without(arena, partition->replicas, partition->adding);
}

/* What we asked for a topic that has since been deleted says nothing of a new topic of that name. */
static const struct partition *partition_in_flight(const struct present *present, const struct move *move)
{
    const struct run *run = present->run;
    for (size_t i = 0; run->body && run->head.batch.submitted && i < run->head.batch.count; i++) {
        const struct batch_entry *entry = &run->head.batch.items[i];
        if (move_compare(&run->body->plan.items[entry->move], move) == 0 && brokers_equal(entry->to, move->target))
            return run_partition(run, present->cluster, entry->move);
    }
    return cluster_partition(present->cluster, move->topic, move->partition);
}

struct flights find_flights(struct arena *arena, const struct present *present, const struct plan *originals)
{
    const struct cluster *cluster = present->cluster;
    struct plan ours = our_flights(arena, present), all = partitions_to_take_back(arena, present, originals);
    struct flights flights = {0};
    VEC_EACH (move, &all) {
        struct flight flight = {.move = move,
                                .partition = partition_in_flight(present, move),
                                .ours = plan_find(&ours, move->topic, move->partition)};
        bool repeated = flights.count > 0 && move_compare(flights.items[flights.count - 1].move, move) == 0;
        bool at_rest = flight.partition && !flight.ours &&
                       !partition_is_moving(cluster, move->topic, flight.partition) &&
                       partition_all_in_sync(cluster, flight.partition,
                                             brokers_without(arena, flight.partition->replicas, move->target));
        if (repeated || at_rest)
            continue;
        const struct move *given = originals ? plan_find(originals, move->topic, move->partition) : NULL;
        if (flight.ours) {
            const struct run_body *body = present->run->body;
            flight.original =
                body->records[plan_find(&body->plan, move->topic, move->partition) - body->plan.items].original;
        } else if (given) {
            flight.original = given->target;
        } else if (flight.partition) {
            read_originals(arena, cluster, &flight);
        }
        VEC_PUSH(arena, &flights, flight);
        VEC_PUSH(arena, &flights.plan, *move);
    }
    return flights;
}

const char *flight_danger(struct arena *arena, const struct cluster *cluster, const struct flight *flight)
{
    const struct partition *partition = flight->partition;
    bool marked = partition_is_marked(partition);
    struct broker_list kept =
        marked ? brokers_without(arena, partition->replicas, partition->adding) : flight->original;
    bool drops_at_once =
        marked || (brokers_contain_all(partition->replicas, kept) && partition->replicas.count > kept.count);
    if (!drops_at_once || partition_count_in_sync(cluster, partition, kept) > 0)
        return NULL;
    return arena_printf(
        arena, "no original replica [%s] is alive and in sync, so going back would delete its only good copies",
        brokers_text(arena, kept));
}
