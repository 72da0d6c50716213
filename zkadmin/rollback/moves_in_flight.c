#include "rollback/moves_in_flight.h"

#include "model/paths.h"
#include "model/transit.h"
#include "progress/batch_status.h"
#include "safety/replica_change.h"

bool run_is_unfinished(const struct run *run)
{
    return run_is_open(run) || (run->head.id && run->head.kind == RUN_CANCEL && run->head.state == RUN_FAILED);
}

bool a_move_is_ending(struct arena *arena, const struct cluster *cluster)
{
    struct plan moves = cluster_moves_in_flight(arena, cluster);
    VEC_EACH (move, &moves) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        if (partition && partition->state && move->target.count > 0 &&
            brokers_contain_all(partition->state->isr, move->target) &&
            !brokers_contain_all(partition->state->isr, partition->replicas))
            return true;
    }
    return false;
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
        if (in_batch[i] && cluster_unreadable(present->cluster, TOPIC_PATH, move->topic))
            VEC_PUSH(arena, &ours, *move);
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

/* What we asked for a topic that has since been deleted says nothing of a new topic of that name, unless a new
 * controller has read the request and begun to move it. */
static const struct partition *partition_in_flight(const struct present *present, const struct move *move)
{
    const struct run *run = present->run;
    const struct partition *partition = cluster_partition(present->cluster, move->topic, move->partition);
    if (partition && partition_is_marked(partition))
        return partition;
    for (size_t i = 0; run->body && run->head.batch.submitted && i < run->head.batch.count; i++) {
        const struct batch_entry *entry = &run->head.batch.items[i];
        if (move_compare(&run->body->plan.items[entry->move], move) == 0 && brokers_equal(entry->to, move->target))
            return run_partition(run, present->cluster, entry->move);
    }
    return partition;
}

/* The record of a move that an earlier cancel had to leave, if this is still that move; else NULL. */
static const struct move_record *record_of_left_move(struct arena *arena, const struct present *present,
                                                     const struct flight *flight)
{
    const struct run_body *body = present->cancelled;
    const struct move *planned = body ? plan_find(&body->plan, flight->move->topic, flight->move->partition) : NULL;
    if (!planned || !flight->partition)
        return NULL;
    const struct move_record *record = &body->records[planned - body->plan.items];
    bool same =
        record->topic_zxid == cluster_topic(present->cluster, planned->topic)->created_zxid &&
        brokers_same_set(flight->partition->replicas, brokers_union(arena, record->original, planned->target)) &&
        brokers_contain_all(flight->move->target, planned->target) &&
        brokers_contain_all(transit_unmarked(arena, flight->partition), record->original);
    return same ? record : NULL;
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
        const struct move_record *left = flight.ours ? NULL : record_of_left_move(arena, present, &flight);
        if (left) {
            flight.ours = true;
            flight.original = left->original;
        } else if (flight.ours) {
            const struct run_body *body = present->run->body;
            flight.original =
                body->records[plan_find(&body->plan, move->topic, move->partition) - body->plan.items].original;
        } else if (given) {
            flight.original = given->target;
        } else if (flight.partition) {
            flight.original =
                originals_in_znodes(arena, cluster, cluster_topic(cluster, move->topic), flight.partition);
            flight.order_is_lost = partition_is_marked(flight.partition);
        }
        VEC_PUSH(arena, &flights, flight);
        VEC_PUSH(arena, &flights.plan, *move);
    }
    return flights;
}

struct broker_list brokers_to_go_back_to(struct arena *arena, const struct present *present,
                                         const struct plan *originals)
{
    VEC(broker_id) brokers = {0};
    struct flights flights = find_flights(arena, present, originals);
    VEC_EACH (flight, &flights)
        VEC_EACH (id, &flight->original)
            VEC_PUSH(arena, &brokers, *id);
    return brokers_sorted_unique(arena, (struct broker_list){brokers.items, brokers.count});
}

const char *leaderless_text(const struct cluster *cluster, const struct move *move)
{
    return cluster_unreadable(cluster, STATE_PATH, move->topic, move->partition) ? "its state cannot be read"
                                                                                 : "it has no leader";
}

const char *repeated_replica_text(struct arena *arena, const struct partition *partition)
{
    broker_id repeated = brokers_repeated(partition->replicas);
    if (repeated == NO_BROKER)
        return NULL;
    return arena_printf(
        arena, "it lists broker %d twice, so a reassignment can delete that replica; `zkadmin check` says what to do",
        repeated);
}

static struct danger danger_of_cut(struct arena *arena, const struct present *present, const struct flight *flight,
                                   struct broker_list kept, bool waits_for_kept)
{
    const struct cluster *cluster = present->cluster;
    struct replica_change change = {.topic = flight->move->topic, flight->partition, kept};
    struct verdict verdict = judge_cut(arena, cluster, present->guards, &change);
    if (waits_for_kept && verdict.kind != VERDICT_SAFE && verdict.harm != HARM_FORBIDDEN)
        verdict = judge_move(arena, cluster, present->guards, &change);
    if (verdict_permits(verdict, present->guards, change.topic))
        return (struct danger){.text = verdict.why};
    return (struct danger){verdict_text(arena, cluster, verdict), true};
}

/* Replicas that are marked as new go at once. For any others the controller waits until all that stay are in sync. */
struct danger flight_danger(struct arena *arena, const struct present *present, const struct flight *flight)
{
    const struct partition *partition = flight->partition;
    if (cluster_unreadable(present->cluster, STATE_PATH, flight->move->topic, partition->id))
        return (struct danger){leaderless_text(present->cluster, flight->move), true};
    const char *repeated = repeated_replica_text(arena, partition);
    if (repeated)
        return (struct danger){repeated, true};
    struct broker_list unmarked = transit_unmarked(arena, partition);
    struct danger danger = danger_of_cut(arena, present, flight, unmarked, false);
    if (!danger.text && brokers_contain_all(unmarked, flight->original))
        danger = danger_of_cut(arena, present, flight, flight->original, true);
    return danger;
}
