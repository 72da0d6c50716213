#include "rollback/builder.h"

#include "model/fate.h"

#include <string.h>

void way_add(struct way_builder *builder, struct move move, struct move_record record)
{
    VEC_PUSH(builder->arena, &builder->entries, (struct way_entry){move, record});
}

static const struct move *requested(const struct way_builder *builder, const struct flight *flight)
{
    return plan_find(&builder->present->cluster->reassignment.moves, flight->move->topic, flight->move->partition);
}

void way_interrupt(struct way_builder *builder, const struct flight *flight, struct move move, broker_id leader)
{
    struct move_record record = move_record_of(builder->present->cluster, &move, builder->present->sizes);
    record.original = flight->original.count ? flight->original : move.target;
    record.leader = leader;
    record.interrupted = true;
    way_add(builder, move, record);
    builder->way.halts |= requested(builder, flight) != NULL;
    if (!flight->ours)
        VEC_PUSH(builder->arena, &builder->foreign_topics, move.topic);
}

void way_leave(struct way_builder *builder, const struct flight *flight)
{
    const struct move *entry = requested(builder, flight);
    if (entry)
        VEC_PUSH(builder->arena, &builder->way.body.others,
                 (struct move){.topic = entry->topic,
                               .partition = entry->partition,
                               .target = flight->partition ? entry->target : (struct broker_list){0}});
    /* An entry for a partition that does not exist stays until the controller changes. */
    builder->way.halts |= entry && !flight->partition;
    builder->leaves_moves |= flight->partition != NULL;
}

void way_take_back(struct way_builder *builder, const struct flight *flight)
{
    struct arena *arena = builder->arena;
    const struct cluster *cluster = builder->present->cluster;
    const char *name = move_name(arena, flight->move), *danger = flight_danger(arena, cluster, flight);
    broker_id dead = cluster_first_dead(cluster, flight->original);
    if (!danger && !brokers_are_legal_replicas(flight->original))
        danger =
            arena_printf(arena, "its original replicas [%s] are no legal list", brokers_text(arena, flight->original));
    if (!danger && dead != NO_BROKER && !brokers_contain_all(flight->partition->replicas, flight->original))
        danger = arena_printf(arena, "it has moved already, and its original broker %d is down", dead);
    if (danger && flight->ours && builder->present->run->head.kind == RUN_EXECUTE)
        danger = arena_printf(arena, "%s; once that has changed, `zkadmin rollback --run %s` moves it back", danger,
                              builder->present->run->head.id);
    if (danger) {
        VEC_PUSH(arena, &builder->way.conflicts, arena_printf(arena, "%s is left as it is: %s", name, danger));
        way_leave(builder, flight);
        return;
    }
    struct move back = {.topic = flight->move->topic, .partition = flight->move->partition, .target = flight->original};
    way_interrupt(builder, flight, back, NO_BROKER);
}

static bool remove_key(struct way_builder *builder, const char *entity, const char *key)
{
    const char *value =
        run_lasting_value(builder->present->run, entity, cluster_config(builder->present->cluster, entity), key);
    /* Kafka's tool never writes "*": that is the operator's own. */
    if (!value || strchr(value, '*'))
        return false;
    VEC_PUSH(builder->arena, &builder->way.body.edits, (struct config_edit){entity, key, value, NULL});
    return true;
}

/* Kafka's tool lists the replicas in their topics, and sets rates on every broker that holds any part of those. */
void way_remove_foreign_throttles(struct way_builder *builder)
{
    struct arena *arena = builder->arena;
    VEC(broker_id) involved = {0};
    names_sort_unique(&builder->foreign_topics);
    VEC_EACH (name, &builder->foreign_topics) {
        const struct topic *topic = cluster_topic(builder->present->cluster, *name);
        if (!topic || builder->leaves_moves)
            continue;
        bool listed = remove_key(builder, topic_entity(arena, *name), KEY_LEADER_REPLICAS);
        listed |= remove_key(builder, topic_entity(arena, *name), KEY_FOLLOWER_REPLICAS);
        for (size_t i = 0; listed && i < topic->partitions.count; i++)
            VEC_EACH (id, &topic->partitions.items[i].replicas)
                VEC_PUSH(arena, &involved, *id);
    }
    if (involved.count > 0)
        VEC_EACH (move, &builder->present->cluster->reassignment.moves)
            VEC_EACH (id, &move->target)
                VEC_PUSH(arena, &involved, *id);
    struct broker_list brokers = brokers_sorted_unique(arena, (struct broker_list){involved.items, involved.count});
    VEC_EACH (id, &brokers) {
        remove_key(builder, broker_entity(arena, *id), KEY_LEADER_RATE);
        remove_key(builder, broker_entity(arena, *id), KEY_FOLLOWER_RATE);
    }
}

/* What an unfinished cancel still owed passes to its successor. */
static void inherit_debts(struct way_builder *builder)
{
    const struct run *run = builder->present->run;
    struct run_body *body = &builder->way.body;
    builder->way.halts |= run->head.halt != HALT_NONE;
    for (size_t i = run->head.edits_made; run->head.kind == RUN_CANCEL && i < run->body->edits.count; i++)
        VEC_PUSH(builder->arena, &body->edits, run->body->edits.items[i]);
    VEC_EACH (move, &run->body->others)
        if (!run->head.handed_back && !plan_find(&body->plan, move->topic, move->partition) &&
            !plan_find(&builder->present->cluster->reassignment.moves, move->topic, move->partition))
            VEC_PUSH(builder->arena, &body->others, *move);
}

/* If someone deleted our request, the controller goes on from memory and is deaf to the next one. */
static bool controller_may_be_deaf(const struct present *present)
{
    return !present->cluster->reassignment.exists && present->run->head.batch.kind != BATCH_ELECTION &&
           batch_count(present->run, present->cluster, FATE_FLYING) > 0;
}

struct way_back way_finish(struct way_builder *builder)
{
    struct way_back *way = &builder->way;
    VEC_SORT(&builder->entries, move_compare);
    way->body.records = ARENA_NEW(builder->arena, struct move_record, builder->entries.count);
    VEC_EACH (entry, &builder->entries) {
        way->body.records[way->body.plan.count] = entry->record;
        VEC_PUSH(builder->arena, &way->body.plan, entry->move);
    }
    const struct request *request = &builder->present->cluster->reassignment;
    way->halts |= request->exists && request->moves.count == 0;
    if (run_is_unfinished(builder->present->run)) {
        way->halts |= way->body.plan.count > 0 && controller_may_be_deaf(builder->present);
        inherit_debts(builder);
    }
    plan_sort(&way->body.others);
    config_edits_settle(&way->body.edits);
    return *way;
}
