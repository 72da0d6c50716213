#include "rollback/undo_builder.h"

#include "model/paths.h"
#include "model/throttles.h"
#include "progress/batch_status.h"

void way_tell(struct undo_builder *builder, struct remarks *list, const struct move *move, const char *text)
{
    VEC_PUSH(builder->arena, list, (struct remark){move_name(builder->arena, move), text});
}

void undo_add(struct undo_builder *builder, struct move move, struct move_record record)
{
    VEC_PUSH(builder->arena, &builder->entries, (struct undo_entry){move, record});
}

static const struct move *requested(const struct undo_builder *builder, const struct flight *flight)
{
    return plan_find(&builder->present->cluster->reassignment.moves, flight->move->topic, flight->move->partition);
}

void undo_interrupt(struct undo_builder *builder, const struct flight *flight, struct move move, broker_id leader)
{
    struct move_record record = move_record_of(builder->present->cluster, &move, builder->present->sizes);
    record.original = flight->original.count ? flight->original : move.target;
    record.leader = leader;
    record.interrupted = true;
    undo_add(builder, move, record);
    builder->way.deposes |= requested(builder, flight) != NULL;
    builder->way.takes_foreign_moves |= !flight->ours;
    if (!flight->ours)
        VEC_PUSH(builder->arena, &builder->foreign_topics, move.topic);
}

static bool is_unreadable(const struct undo_builder *builder, const struct flight *flight)
{
    return cluster_unreadable(builder->present->cluster, TOPIC_PATH, flight->move->topic) != NULL;
}

void undo_leave(struct undo_builder *builder, const struct flight *flight)
{
    const struct move *entry = requested(builder, flight);
    bool exists = flight->partition || is_unreadable(builder, flight);
    if (entry)
        VEC_PUSH(builder->arena, &builder->way.body.others,
                 (struct move){.topic = entry->topic,
                               .partition = entry->partition,
                               .target = exists ? entry->target : (struct broker_list){0}});
    /* An entry for a partition that does not exist stays until the controller changes. */
    builder->way.deposes |= entry && !exists;
    builder->way.leaves_moves |= exists;
}

/* A move that Kafka marks is turned back at once. Once it has arrived, going back is a new move, which ends only when
 * all the originals are in sync, and holds the only request until then. */
static bool has_arrived(const struct undo_builder *builder, const struct flight *flight)
{
    const struct cluster *cluster = builder->present->cluster;
    const struct partition *partition = flight->partition;
    struct broker_list added = brokers_without(builder->arena, partition->replicas, flight->original);
    if (added.count == 0 || partition_is_marked(partition))
        return false;
    return cluster_topic(cluster, flight->move->topic)->marks_moves ||
           (!requested(builder, flight) && partition_all_in_sync(cluster, partition, added));
}

/* For one that has arrived: `otherwise`, unless an original is not in sync. */
static struct danger danger_of_waiting(const struct undo_builder *builder, const struct flight *flight,
                                       struct danger otherwise)
{
    struct arena *arena = builder->arena;
    const struct cluster *cluster = builder->present->cluster;
    VEC_EACH (id, &flight->original) {
        if (!brokers_contain(flight->partition->replicas, *id) || replica_is_in_sync(cluster, flight->partition, *id))
            continue;
        const char *why = arena_printf(
            arena, "it has arrived, and Kafka drops its new replicas only when broker %d is back in sync", *id);
        if (!broker_is_alive(cluster, *id))
            why = arena_printf(
                arena, "%s; if that broker is gone for good, use `zkadmin rebalance --topics %s --drain %d --rf %zu`",
                why, text_shell_word(arena, flight->move->topic), *id, flight->original.count);
        return (struct danger){why, true};
    }
    return otherwise;
}

static struct danger danger_of_taking_back(const struct undo_builder *builder, const struct flight *flight)
{
    struct arena *arena = builder->arena;
    if (!flight->partition)
        return (struct danger){"the znode of its topic cannot be read", true};
    if (flight->original.count == 0)
        return (struct danger){"its original replicas are not known; --original FILE gives them", true};
    if (!brokers_are_legal_replicas(flight->original))
        return (struct danger){arena_printf(arena, "its original replicas [%s] are not a valid list",
                                            brokers_text(arena, flight->original)),
                               true};
    broker_id dead = cluster_first_dead(builder->present->cluster, flight->original);
    if (dead != NO_BROKER && !brokers_contain_all(flight->partition->replicas, flight->original))
        return (struct danger){arena_printf(arena, "it has moved already, and its original %s",
                                            broker_absence_text(arena, builder->present->cluster, dead)),
                               true};
    struct danger danger = flight_danger(arena, builder->present, flight);
    return danger.forbids || !has_arrived(builder, flight) ? danger : danger_of_waiting(builder, flight, danger);
}

bool undo_take_back(struct undo_builder *builder, const struct flight *flight)
{
    struct arena *arena = builder->arena;
    const struct run_head *run = &builder->present->run->head;
    if (!flight->partition && !is_unreadable(builder, flight)) {
        undo_leave(builder, flight);
        return false;
    }
    struct danger danger = danger_of_taking_back(builder, flight);
    if (danger.forbids) {
        const char *later = flight->ours && run->kind == RUN_EXECUTE
                                ? arena_printf(arena, "; later, `zkadmin rollback --run %s` can move it back",
                                               text_shell_word(arena, run->id))
                                : "";
        way_tell(builder, &builder->way.conflicts, flight->move,
                 arena_printf(arena, "not moved back, because %s%s", danger.text, later));
        builder->way.body.left_leaderless |=
            flight->partition && partition_leader(builder->present->cluster, flight->partition) == NO_BROKER;
        undo_leave(builder, flight);
        return false;
    }
    if (danger.text)
        way_tell(builder, &builder->way.remarks, flight->move, danger.text);
    struct move back = {.topic = flight->move->topic, .partition = flight->move->partition, .target = flight->original};
    undo_interrupt(builder, flight, back, NO_BROKER);
    return true;
}

static bool remove_throttle(struct undo_builder *builder, const char *entity)
{
    const struct present *present = builder->present;
    return throttles_want_off(builder->arena, &builder->way.body.edits, present->cluster, present->run, entity,
                              REMOVE_OF_REASSIGNMENT);
}

/* Kafka's tool lists the replicas in their topics, and sets rates on every broker that holds any part of those. */
void undo_remove_foreign_throttles(struct undo_builder *builder)
{
    struct arena *arena = builder->arena;
    VEC(broker_id) involved = {0};
    names_sort_unique(&builder->foreign_topics);
    VEC_EACH (name, &builder->foreign_topics) {
        const struct topic *topic = cluster_topic(builder->present->cluster, *name);
        if (!topic || builder->way.leaves_moves)
            continue;
        bool listed = remove_throttle(builder, topic_entity(arena, *name));
        for (size_t i = 0; listed && i < topic->partitions.count; i++)
            VEC_EACH (id, &topic->partitions.items[i].replicas)
                VEC_PUSH(arena, &involved, *id);
    }
    if (involved.count > 0)
        VEC_EACH (move, &builder->present->cluster->reassignment.moves)
            VEC_EACH (id, &move->target)
                VEC_PUSH(arena, &involved, *id);
    struct broker_list brokers = brokers_sorted_unique(arena, (struct broker_list){involved.items, involved.count});
    VEC_EACH (id, &brokers)
        remove_throttle(builder, broker_entity(arena, *id));
}

/* What an unfinished cancel still owed passes to its successor. */
static void inherit_debts(struct undo_builder *builder)
{
    const struct run *run = builder->present->run;
    struct run_body *body = &builder->way.body;
    builder->way.deposes |= run->head.deposing != DEPOSING_NONE;
    for (size_t i = run->head.edits_made; run->head.kind == RUN_CANCEL && i < run->body->edits.count; i++)
        VEC_PUSH(builder->arena, &body->edits, run->body->edits.items[i]);
    const struct cluster *cluster = builder->present->cluster;
    VEC_EACH (move, &run->body->others) {
        bool recreated =
            cluster_partition(cluster, move->topic, move->partition) && !other_partition(run->body, cluster, move);
        if (!run->head.handed_back && !recreated && !plan_find(&body->plan, move->topic, move->partition) &&
            !plan_find(&cluster->reassignment.moves, move->topic, move->partition))
            VEC_PUSH(builder->arena, &body->others, *move);
    }
    if (!body->others_zxid)
        body->others_zxid = run->body->others_zxid;
}

/* If someone deleted our request, the controller goes on from memory and is deaf to the next one. */
static bool controller_may_be_deaf(const struct present *present)
{
    return !present->cluster->reassignment.exists && present->run->head.batch.kind != BATCH_ELECTION &&
           batch_count(present->run, present->cluster, ENTRY_IN_PROGRESS) > 0;
}

struct undo_plan undo_finish(struct undo_builder *builder)
{
    struct undo_plan *way = &builder->way;
    VEC_SORT(&builder->entries, move_compare);
    way->body.records = ARENA_NEW(builder->arena, struct move_record, builder->entries.count);
    VEC_EACH (entry, &builder->entries) {
        way->body.records[way->body.plan.count] = entry->record;
        VEC_PUSH(builder->arena, &way->body.plan, entry->move);
    }
    const struct request *request = &builder->present->cluster->reassignment;
    way->deposes |= request->exists && request->moves.count == 0;
    way->body.others_zxid = request->created_zxid;
    if (run_is_unfinished(builder->present->run)) {
        way->deposes |= way->body.plan.count > 0 && controller_may_be_deaf(builder->present);
        inherit_debts(builder);
    }
    plan_sort(&way->body.others);
    config_edits_settle(&way->body.edits);
    way->body.left = remarks_as_sentences(builder->arena, &way->conflicts);
    return *way;
}
