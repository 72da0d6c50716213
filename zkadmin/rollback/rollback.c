#include "rollback/builder.h"

/* Why a partition cannot be sent to `target` now, or NULL. */
static const char *hindrance(struct arena *arena, const struct cluster *cluster, const struct partition *partition,
                             struct broker_list target)
{
    if (!brokers_are_legal_replicas(target))
        return arena_printf(arena, "its saved replicas [%s] are no legal list", brokers_text(arena, target));
    broker_id dead = cluster_first_dead(cluster, target);
    if (dead != NO_BROKER)
        return arena_printf(arena, "broker %d is gone", dead);
    return partition_leader(cluster, partition) == NO_BROKER ? "it has no leader" : NULL;
}

static void send_back(struct way_builder *builder, const struct move *move, broker_id leader,
                      const struct flight *flight)
{
    struct arena *arena = builder->arena;
    const struct cluster *cluster = builder->present->cluster;
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    if (!flight && brokers_equal(partition->replicas, move->target) && partition_leader(cluster, partition) == leader)
        return;
    const char *why = hindrance(arena, cluster, partition, move->target);
    if (why && flight && brokers_equal(flight->original, move->target)) {
        way_take_back(builder, flight); /* which needs fewer of the brokers */
        return;
    }
    const char *danger = flight && !why ? flight_danger(arena, cluster, flight) : NULL;
    if (why || danger)
        VEC_PUSH(arena, &builder->way.conflicts,
                 arena_printf(arena, "%s cannot go back to [%s]: %s", move_name(arena, move),
                              brokers_text(arena, move->target), why ? why : danger));
    if (flight && why && flight->ours) {
        way_take_back(builder, flight);
    } else if (flight && (why || danger)) {
        way_leave(builder, flight);
    } else if (flight) {
        way_interrupt(builder, flight, *move, leader);
    } else if (!why) {
        struct move_record record = move_record_of(cluster, move, builder->present->sizes);
        record.leader = leader;
        way_add(builder, *move, record);
    }
}

struct way_back way_back_by_rollback(struct arena *arena, const struct present *present,
                                     const struct saved_state *saved)
{
    struct way_builder builder = {
        .arena = arena, .present = present, .way = {.conflicts = saved->conflicts, .remarks = saved->remarks}};
    builder.way.conflicts.capacity = builder.way.remarks.capacity = 0; /* borrowed */
    VEC_EACH (edit, &saved->edits)
        VEC_PUSH(arena, &builder.way.body.edits, *edit);

    struct flights flights = find_flights(arena, present, NULL);
    for (size_t i = 0; i < saved->placement.count; i++) {
        const struct move *move = &saved->placement.items[i];
        const struct move *flying = plan_find(&flights.plan, move->topic, move->partition);
        struct flight *flight = flying ? &flights.items[flying - flights.plan.items] : NULL;
        if (flight && !flight->partition) {
            way_leave(&builder, flight);
            flight = NULL;
        }
        if (flight && (flight->original.count == 0 ||
                       (flight->order_is_lost && brokers_same_set(flight->original, move->target))))
            flight->original = move->target;
        send_back(&builder, move, saved->leaders[i], flight);
    }
    /* Our own run ends here, so its batch is taken back whole. Another tool's moves of other partitions go on. */
    VEC_EACH (flight, &flights) {
        if (plan_find(&saved->placement, flight->move->topic, flight->move->partition))
            continue;
        if (flight->ours)
            way_take_back(&builder, flight);
        else
            way_leave(&builder, flight);
    }
    if (!saved->covers_throttles)
        way_remove_foreign_throttles(&builder);
    return way_finish(&builder);
}
