#include "rollback/disks.h"

#include "logs/offline.h"
#include "model/throttles.h"
#include "safety/disk_forecast.h"
#include "safety/edit_harm.h"
#include "safety/replica_change.h"
#include "safety/stray.h"

/* One of the target that would never get in sync, or NO_BROKER. A new order alone may not need it to. */
static broker_id first_on_failed_disk(const struct present *present, const struct move *move,
                                      const struct partition *partition)
{
    const struct cluster *cluster = present->cluster;
    const struct cluster_view *view = present->sizes ? present->sizes->view : NULL;
    if (!view || brokers_equal(partition->replicas, move->target) ||
        (brokers_same_set(partition->replicas, move->target) &&
         topic_reorders_at_once(cluster, cluster_topic(cluster, move->topic))))
        return NO_BROKER;
    VEC_EACH (id, &move->target) {
        const struct broker_view *broker = view_broker(view, *id);
        if (broker && view_failed_dir(broker) &&
            (brokers_contain(partition->replicas, *id)
                 ? replica_is_on_failed_disk(cluster, view, move->topic, partition, *id)
                 : copies_hang_on_a_failed_disk(cluster, view)))
            return *id;
    }
    return NO_BROKER;
}

/* Why a partition cannot be sent where `move` says, or NULL. */
static const char *hindrance(const struct undo_builder *builder, const struct move *move, broker_id leader,
                             const struct flight *flight)
{
    struct arena *arena = builder->arena;
    const struct present *present = builder->present;
    const struct cluster *cluster = present->cluster;
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    if (!brokers_are_legal_replicas(move->target))
        return arena_printf(arena, "its saved replicas [%s] are not a valid list", brokers_text(arena, move->target));
    const char *repeated = repeated_replica_text(arena, partition);
    if (repeated)
        return repeated;
    broker_id dead = cluster_first_dead(cluster, move->target);
    if (dead != NO_BROKER)
        return broker_absence_text(arena, cluster, dead);
    if (partition_leader(cluster, partition) == NO_BROKER)
        return leaderless_text(cluster, move);
    broker_id failed = first_on_failed_disk(present, move, partition);
    if (failed != NO_BROKER)
        return arena_printf(arena, "a disk of broker %d has failed, so the move would never end", failed);
    if (!flight && brokers_same_set(partition->replicas, move->target) &&
        !replica_is_in_sync(cluster, partition, leader))
        return arena_printf(arena, "its saved leader, broker %d, is not in sync", leader);
    struct replica_change change = {move->topic, partition, move->target,
                                    flight ? flight->original : partition->replicas};
    struct verdict verdict = judge_move(arena, cluster, present->guards, &change);
    if (!flight)
        verdict = verdict_worse(verdict, judge_copying(arena, cluster, present->guards, &change));
    if (verdict_permits(verdict, present->guards, move->topic))
        verdict = judge_move_onto_strays(arena, cluster, present->sizes ? present->sizes->view : NULL, move);
    return verdict_permits(verdict, present->guards, move->topic) ? NULL : verdict_text(arena, cluster, verdict);
}

static void send_back(struct undo_builder *builder, const struct move *move, broker_id leader,
                      const struct flight *flight)
{
    struct arena *arena = builder->arena;
    const struct cluster *cluster = builder->present->cluster;
    const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
    bool well_led = partition_leader(cluster, partition) == leader;
    /* An election that the undone run has asked for is about to take the leader away. */
    bool stays_led =
        leader == brokers_first(move->target) || !plan_find(&cluster->election.moves, move->topic, move->partition);
    if (!flight && brokers_equal(partition->replicas, move->target) && well_led && stays_led &&
        rests_in_dirs(builder->present, move))
        return;
    const char *why = hindrance(builder, move, leader, flight);
    if (why && flight && brokers_equal(flight->original, move->target)) {
        /* Turning back needs fewer of the brokers. */
        if (!undo_take_back(builder, flight))
            return;
        if (well_led)
            builder->entries.items[builder->entries.count - 1].record.leader = leader;
        else
            way_tell(builder, &builder->way.conflicts, move,
                     arena_printf(arena, "gets its replicas back but not its leader, because %s", why));
        return;
    }
    struct danger danger = flight && !why ? flight_danger(arena, builder->present, flight) : (struct danger){0};
    if (why || danger.forbids)
        way_tell(builder, &builder->way.conflicts, move,
                 arena_printf(arena, "not rolled back, because %s", why ? why : danger.text));
    else if (danger.text)
        way_tell(builder, &builder->way.remarks, move, danger.text);
    if (flight && why && flight->ours) {
        undo_take_back(builder, flight);
    } else if (flight && (why || danger.forbids)) {
        undo_leave(builder, flight);
    } else if (flight) {
        undo_interrupt(builder, flight, *move, leader);
    } else if (!why) {
        struct move_record record = move_record_of(cluster, move, builder->present->sizes);
        record.leader = leader;
        undo_add(builder, *move, record);
    }
}

/* False if all copies fit. What stays frees no space, so the rest has to be judged again. */
static bool leave_what_does_not_fit(struct undo_builder *builder)
{
    struct arena *arena = builder->arena;
    const struct present *present = builder->present;
    struct plan moves = {0}, left = {0};
    VEC_EACH (entry, &builder->entries)
        if (!entry->record.interrupted)
            VEC_PUSH(arena, &moves, entry->move);
    plan_sort(&moves);
    struct forecast_input input = {.cost = {.cluster = present->cluster,
                                            .plan = &moves,
                                            .run = present->run,
                                            .sizes = present->sizes,
                                            .throttle = present->throttle,
                                            .capacities = &present->guards->capacities},
                                   .view = present->sizes->view};
    struct disk_forecast forecast = disk_forecast_of(arena, &input);
    const struct misfits *kinds[] = {&forecast.copies, &forecast.disk_moves};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        VEC_EACH (misfit, kinds[i]) {
            struct move move = {.topic = misfit->arrival.topic, .partition = misfit->arrival.partition};
            way_tell(builder, &builder->way.conflicts, &move,
                     arena_printf(arena, "not rolled back, because %s", misfit->why));
            VEC_PUSH(arena, &left, move);
        }
    }
    plan_sort(&left);
    VEC_KEEP_IF(entry, &builder->entries, !plan_find(&left, entry->move.topic, entry->move.partition));
    return left.count > 0;
}

/* The edits are made after the moves, and so are judged by the replicas that those leave. */
static void add_edits(struct undo_builder *builder, const struct config_edits *wanted)
{
    struct arena *arena = builder->arena;
    const struct present *present = builder->present;
    struct undo_plan *way = &builder->way;
    struct config_edits writable = {0};
    VEC_EACH (edit, wanted) {
        const char *obstacle = config_obstacle(arena, present->cluster, edit->entity);
        if (obstacle)
            remark_add(arena, &way->conflicts, arena_printf(arena, "%s of %s", edit->key, edit->entity),
                       "not changed, because %s; use kafka-configs.sh, or add --no-configs", obstacle);
        else
            VEC_PUSH(arena, &writable, *edit);
    }
    config_edits_settle(&writable);
    struct plan planned = {0};
    VEC_EACH (entry, &builder->entries)
        VEC_PUSH(arena, &planned, entry->move);
    plan_sort(&planned);
    struct edit_guard guard = {
        .cluster = present->cluster, .run = present->run, .planned = &planned, .guards = present->guards};
    struct screened_edits screened = screen_edits(arena, &guard, &writable);
    remarks_append(arena, &way->conflicts, &screened.refusals);
    remarks_append(arena, &way->remarks, &screened.secrets);
    remarks_append(arena, &way->remarks, &screened.warnings);
    VEC_EACH (edit, &screened.edits) {
        if (text_equal(edit->before, edit->after))
            continue;
        VEC_PUSH(arena, &way->body.edits, *edit);
        if (text_starts_with(edit->key, "retention.") || text_equal(edit->key, "cleanup.policy"))
            remark_add(arena, &way->remarks, arena_printf(arena, "%s of %s", edit->key, edit->entity),
                       "messages that were deleted under the present value do not come back");
    }
}

struct undo_plan undo_plan_by_rollback(struct arena *arena, const struct present *present,
                                       const struct saved_state *saved)
{
    struct undo_builder builder = {
        .arena = arena, .present = present, .way = {.conflicts = saved->conflicts, .remarks = saved->remarks}};
    builder.way.conflicts.capacity = builder.way.remarks.capacity = 0; /* borrowed */

    struct flights flights = find_flights(arena, present, NULL);
    for (size_t i = 0; i < saved->placement.count; i++) {
        const struct move *move = &saved->placement.items[i];
        const struct move *in_progress = plan_find(&flights.plan, move->topic, move->partition);
        struct flight *flight = in_progress ? &flights.items[in_progress - flights.plan.items] : NULL;
        if (flight && !flight->partition) {
            undo_leave(&builder, flight);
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
            undo_take_back(&builder, flight);
        else
            undo_leave(&builder, flight);
    }
    while (present->sizes && leave_what_does_not_fit(&builder))
        continue;
    add_edits(&builder, &saved->edits);
    if (!saved->covers_throttles && !present->no_configs)
        undo_remove_foreign_throttles(&builder);
    return undo_finish(&builder);
}
