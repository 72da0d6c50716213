/* Plans, recorded runs and snapshots as states to go back to. */
#include "rollback/way_back.h"

#include "model/comparison.h"

#include <string.h>

struct gatherer {
    struct arena *arena;
    const struct present *present;
    const struct names *topics;
    struct saved_state saved;
    VEC(broker_id) leaders;
    const char *lost_topic; /* the last that was named as a conflict */
};

#define TELL(gatherer, list, ...)                                                                                      \
    VEC_PUSH((gatherer)->arena, &(gatherer)->saved.list, arena_printf((gatherer)->arena, __VA_ARGS__))

static bool is_chosen(const struct gatherer *g, const char *topic)
{
    return !g->topics || names_contain(g->topics, topic);
}

/* The live topic, if it is chosen and is still the one that was saved. A zxid of 0 and a NULL id are unknown. */
static const struct topic *same_topic(struct gatherer *g, const char *name, int64_t created_zxid, const char *id)
{
    if (!is_chosen(g, name))
        return NULL;
    const struct topic *topic = cluster_topic(g->present->cluster, name);
    bool recreated =
        topic && (id && topic->id ? strcmp(id, topic->id) != 0 : created_zxid && created_zxid != topic->created_zxid);
    if (topic && !topic->deleting && !recreated)
        return topic;
    if (!text_equal(g->lost_topic, name))
        TELL(g, conflicts, "topic %s %s", name,
             recreated ? "was deleted and created again, and is left as it is" : "was deleted, or never existed");
    g->lost_topic = name;
    return NULL;
}

static void keep(struct gatherer *g, const struct topic *topic, int32_t partition, struct broker_list replicas,
                 broker_id leader)
{
    if (!topic_partition(topic, partition)) {
        TELL(g, conflicts, "%s-%d does not exist", topic->name, partition);
        return;
    }
    VEC_PUSH(g->arena, &g->saved.placement,
             (struct move){.topic = topic->name, .partition = partition, .target = replicas});
    VEC_PUSH(g->arena, &g->leaders, brokers_contain(replicas, leader) ? leader : brokers_first(replicas));
}

static struct saved_state finish(struct gatherer *g)
{
    g->saved.leaders = g->leaders.items;
    return g->saved;
}

struct saved_state saved_from_plan(struct arena *arena, const struct present *present, const struct plan *plan,
                                   const struct names *topics)
{
    struct gatherer g = {.arena = arena, .present = present, .topics = topics};
    VEC_EACH (move, plan) {
        const struct topic *topic = same_topic(&g, move->topic, 0, NULL);
        if (topic)
            keep(&g, topic, move->partition, move->target, NO_BROKER);
    }
    return finish(&g);
}

static const char *value_now(const struct gatherer *g, const char *entity, const char *key)
{
    return run_lasting_value(g->present->run, entity, cluster_config(g->present->cluster, entity), key);
}

struct saved_state saved_from_run(struct arena *arena, const struct present *present, const struct run_head *head,
                                  const struct run_body *body, const struct names *topics)
{
    struct gatherer g = {.arena = arena, .present = present, .topics = topics};
    for (size_t i = 0; i < body->plan.count; i++) {
        const struct move_record *record = &body->records[i];
        const struct topic *topic = same_topic(&g, body->plan.items[i].topic, record->topic_zxid, NULL);
        if (topic)
            keep(&g, topic, body->plan.items[i].partition, record->original, record->original_leader);
    }
    /* A cancel's edits only removed the throttles of a move that is over. */
    for (size_t i = 0; head->kind != RUN_CANCEL && i < head->edits_made && i < body->edits.count; i++) {
        const struct config_edit *edit = &body->edits.items[i];
        bool chosen = entity_topic(edit->entity) ? is_chosen(&g, entity_topic(edit->entity)) : !topics;
        if (chosen && text_equal(value_now(&g, edit->entity, edit->key), edit->after))
            VEC_PUSH(arena, &g.saved.edits, (struct config_edit){edit->entity, edit->key, edit->after, edit->before});
    }
    if (head->pacing.retention_ms > 0)
        TELL(&g, remarks, "run %s shortened retention; the data that expired then does not come back", head->id);
    return finish(&g);
}

/* A snapshot taken in mid-move holds old and new replicas together, which is no place to go back to. */
static void keep_partition(struct gatherer *g, const struct present *then, const struct names *moving,
                           const struct topic *topic, const struct partition *partition)
{
    const struct move_record *record = open_run_record(then->run, topic->name, partition->id);
    const struct move *request = plan_find(&then->cluster->reassignment.moves, topic->name, partition->id);
    bool in_flight =
        partition_is_moving(then->cluster, topic->name, partition) ||
        (moving->count > 0 && names_contain(moving, arena_printf(g->arena, "%s-%d", topic->name, partition->id)));
    broker_id leader = partition->state ? partition->state->leader : NO_BROKER;
    bool arrived = record && brokers_equal(partition->replicas,
                                           plan_find(&then->run->body->plan, topic->name, partition->id)->target);
    bool not_begun = request && !brokers_contain_all(partition->replicas, request->target);
    if (record && (in_flight || !arrived))
        keep(g, topic, partition->id, record->original, record->original_leader);
    else if (!in_flight || not_begun || cluster_topic(then->cluster, topic->name)->marks_moves)
        keep(g, topic, partition->id, brokers_without(g->arena, partition->replicas, partition->adding), leader);
    else
        TELL(g, conflicts,
             "%s-%d was in mid-move in the snapshot, which holds only its old and new replicas together; it is left as "
             "it is",
             topic->name, partition->id);
}

static bool is_encrypted(const char *value)
{
    return value && strstr(value, "encryptedPassword:");
}

static void compare_key(struct gatherer *g, const struct present *then, const char *entity, const char *key)
{
    const char *now = value_now(g, entity, key);
    const char *saved = run_lasting_value(then->run, entity, cluster_config(then->cluster, entity), key);
    if (text_equal(now, saved) ||
        (!g->saved.covers_throttles && (is_throttle_rate_key(key) || is_throttle_list_key(key))))
        return;
    /* The record of a run is readable by all, so no password may pass through it. */
    if (is_encrypted(now) || is_encrypted(saved)) {
        TELL(g, remarks, "%s: %s is a password, and is left as it is", entity, key);
        return;
    }
    VEC_PUSH(g->arena, &g->saved.edits, (struct config_edit){entity, key, now, saved});
    if (text_starts_with(key, "retention.") || strcmp(key, "cleanup.policy") == 0)
        TELL(g, remarks, "%s: %s was changed; data that expired meanwhile does not come back", entity, key);
}

static bool was_unreadable(const struct cluster *cluster, const char *entity)
{
    VEC_EACH (znode, &cluster->unreadable)
        if (text_starts_with(znode->path, "/config/") &&
            (strcmp(znode->path + strlen("/config/"), entity) == 0 ||
             (strcmp(znode->path, "/config/brokers") == 0 && !entity_topic(entity))))
            return true;
    return false;
}

static void compare_config(struct gatherer *g, const struct present *then, const char *entity)
{
    if (was_unreadable(then->cluster, entity)) {
        TELL(g, conflicts, "the config of %s could not be read when the snapshot was taken", entity);
        return;
    }
    const struct config *sides[] = {cluster_config(then->cluster, entity), cluster_config(g->present->cluster, entity)};
    struct names keys = {0};
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        for (size_t i = 0; sides[side] && i < sides[side]->entries.count; i++)
            VEC_PUSH(g->arena, &keys, sides[side]->entries.items[i].key);
    names_sort_unique(&keys);
    VEC_EACH (key, &keys)
        compare_key(g, then, entity, *key);
}

static void compare_broker_configs(struct gatherer *g, const struct present *then)
{
    const struct cluster *sides[] = {then->cluster, g->present->cluster};
    struct names entities = {0};
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        VEC_EACH (config, &sides[side]->configs)
            if (!entity_topic(config->entity))
                VEC_PUSH(g->arena, &entities, config->entity);
    names_sort_unique(&entities);
    VEC_EACH (entity, &entities)
        compare_config(g, then, *entity);
}

struct saved_state saved_from_snapshot(struct arena *arena, const struct present *present, const struct present *then,
                                       const struct names *moving, const struct names *topics)
{
    struct gatherer g = {.arena = arena, .present = present, .topics = topics};
    /* The throttles of another tool's move cannot be told from the operator's, and must not come back for good. */
    g.saved.covers_throttles = moving->count == 0 || run_is_open(then->run);
    bool same_zookeeper = then->cluster->id_zxid == present->cluster->id_zxid; /* else zxids say nothing */
    VEC_EACH (old, &then->cluster->topics) {
        const struct topic *topic =
            old->deleting ? NULL : same_topic(&g, old->name, same_zookeeper ? old->created_zxid : 0, old->id);
        if (!topic)
            continue;
        VEC_EACH (partition, &old->partitions)
            keep_partition(&g, then, moving, topic, partition);
        if (topic->partitions.count > old->partitions.count)
            TELL(&g, remarks,
                 "topic %s has grown from %zu to %zu partitions; those that were added stay where they are", old->name,
                 old->partitions.count, topic->partitions.count);
        compare_config(&g, then, topic_entity(arena, old->name));
    }
    if (!topics)
        compare_broker_configs(&g, then);
    VEC_EACH (znode, &then->cluster->unreadable)
        if (!text_starts_with(znode->path, "/config/"))
            TELL(&g, conflicts, "%s is unreadable in the snapshot: %s", znode->path, znode->cause);
    return finish(&g);
}
