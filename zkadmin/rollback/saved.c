/* Plans, recorded runs and snapshots as states to go back to. */
#include "rollback/disks.h"

#include "cost/plan_cost.h"
#include "model/paths.h"
#include "model/topic_identity.h"

struct gatherer {
    struct arena *arena;
    const struct present *present;
    struct undo_scope scope;
    bool of_snapshot;
    struct saved_state saved;
    VEC(broker_id) leaders;
    const char *lost_topic; /* the last that was named as a conflict */
};

static bool is_chosen(const struct gatherer *g, const char *topic)
{
    return (!g->scope.topics || names_contain(g->scope.topics, topic)) &&
           !names_contain(&g->scope.repaired_topics, topic);
}

static bool is_chosen_whole(const struct gatherer *g, const char *topic)
{
    return is_chosen(g, topic) && !topic_is_partly_chosen(g->scope.only_partitions, topic);
}

/* The live topic, if it is chosen and is still the one that was saved. */
static const struct topic *same_topic(struct gatherer *g, const char *name, struct topic_identity identity)
{
    if (!is_chosen(g, name))
        return NULL;
    const struct topic *topic = cluster_topic(g->present->cluster, name);
    const char *why =
        g->of_snapshot ? "it was deleted; --only topics creates it again, empty" : "it was deleted, or never existed";
    if (cluster_unreadable(g->present->cluster, TOPIC_PATH, name))
        why = "its znode cannot be read";
    else if (topic && topic_was_recreated(identity, topic))
        why = "it was deleted and created again";
    else if (topic && !topic->deleting)
        return topic;
    if (!text_equal(g->lost_topic, name))
        remark_add(g->arena, &g->saved.conflicts, arena_printf(g->arena, "topic %s", name),
                   "not rolled back, because %s", why);
    g->lost_topic = name;
    return NULL;
}

static void keep(struct gatherer *g, const struct topic *topic, int32_t partition, struct broker_list replicas,
                 broker_id leader)
{
    if (!partition_is_chosen(g->scope.only_partitions, topic->name, partition))
        return;
    if (!topic_partition(topic, partition)) {
        remark_add(g->arena, &g->saved.conflicts, arena_printf(g->arena, "%s-%d", topic->name, partition),
                   "not rolled back, because the partition does not exist");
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
                                   struct undo_scope scope)
{
    struct gatherer g = {.arena = arena, .present = present, .scope = scope};
    VEC_EACH (move, plan) {
        const struct topic *topic = same_topic(&g, move->topic, (struct topic_identity){0});
        if (topic)
            keep(&g, topic, move->partition, move->target, NO_BROKER);
    }
    return finish(&g);
}

static const char *value_now(const struct gatherer *g, const char *entity, const char *key)
{
    return run_lasting_value(g->present->run, entity, cluster_config(g->present->cluster, entity), key);
}

static bool config_is_readable(struct gatherer *g, const struct cluster *cluster, const char *entity)
{
    if (!cluster_unreadable_config(cluster, entity))
        return true;
    struct remark remark = {arena_printf(g->arena, "the config of %s", entity),
                            cluster == g->present->cluster
                                ? "not rolled back, because its znode cannot be read"
                                : "not rolled back, because its znode could not be read when the snapshot was taken"};
    struct remarks *told = &g->saved.conflicts;
    if (told->count == 0 || compare_remarks(&told->items[told->count - 1], &remark) != 0)
        VEC_PUSH(g->arena, told, remark);
    return false;
}

/* Of a topic that the run did not move, only the name is known. */
static struct topic_identity identity_in_run(const struct run_body *body, const char *topic)
{
    VEC_EACH (move, &body->plan)
        if (text_equal(move->topic, topic))
            return (struct topic_identity){.created_zxid = body->records[move - body->plan.items].topic_zxid};
    return (struct topic_identity){0};
}

static void undo_edit(struct gatherer *g, const struct run_body *body, const struct config_edit *edit)
{
    const char *name = entity_topic(edit->entity);
    const struct topic *topic = name ? cluster_topic(g->present->cluster, name) : NULL;
    if (name ? !is_chosen_whole(g, name) : g->scope.topics != NULL)
        return;
    if (name && (!topic || topic_was_recreated(identity_in_run(body, name), topic)))
        return;
    if (!config_is_readable(g, g->present->cluster, edit->entity))
        return;
    const char *now = value_now(g, edit->entity, edit->key);
    struct config_edit back = {edit->entity, edit->key, edit->after, edit->before};
    if (text_equal(now, back.after))
        return;
    /* Of a topic that is known only by its name, a missing key may mean that it is another topic. */
    bool is_same = !name || identity_in_run(body, name).created_zxid || text_equal(now, back.before);
    if (is_same && config_edit_applies(&back, now))
        VEC_PUSH(g->arena, &g->saved.edits, (struct config_edit){back.entity, back.key, now, back.after});
    else
        remark_add(g->arena, &g->saved.conflicts, arena_printf(g->arena, "%s of %s", edit->key, edit->entity),
                   "not changed, because someone has edited it since that run");
}

struct saved_state saved_from_run(struct arena *arena, const struct present *present, const struct run_head *head,
                                  const struct run_body *body, struct undo_scope scope)
{
    struct gatherer g = {.arena = arena, .present = present, .scope = scope};
    for (size_t i = 0; i < body->plan.count; i++) {
        const struct move_record *record = &body->records[i];
        const struct topic *topic =
            same_topic(&g, body->plan.items[i].topic, (struct topic_identity){.created_zxid = record->topic_zxid});
        if (topic)
            keep(&g, topic, body->plan.items[i].partition, record->original, record->original_leader);
    }
    saved_add_dirs(arena, present, body, &g.saved);
    /* A cancel's edits only removed the throttles of a move that is over. */
    bool with_configs = head->kind != RUN_CANCEL && !present->no_configs;
    for (size_t i = 0; with_configs && i < head->edits_made && i < body->edits.count; i++)
        undo_edit(&g, body, &body->edits.items[i]);
    if (head->pacing.retention_ms > 0)
        remark_add(arena, &g.saved.remarks, NULL,
                   "run %s shortened retention; the messages that were deleted then do not come back", head->id);
    return finish(&g);
}

/* A snapshot taken in mid-move holds old and new replicas together, which is no place to go back to. */
static void keep_partition(struct gatherer *g, const struct present *then, const struct names *moving,
                           const struct topic *topic, const struct partition *partition)
{
    const struct move_record *record = open_run_record(then->run, topic->name, partition->id);

    bool in_flight =
        partition_is_moving(then->cluster, topic->name, partition) ||
        (moving->count > 0 && names_contain(moving, arena_printf(g->arena, "%s-%d", topic->name, partition->id)));
    broker_id leader = partition->state ? partition->state->leader : NO_BROKER;
    bool arrived = record && brokers_equal(partition->replicas,
                                           plan_find(&then->run->body->plan, topic->name, partition->id)->target);
    struct broker_list settled =
        in_flight ? originals_in_znodes(g->arena, then->cluster, cluster_topic(then->cluster, topic->name), partition)
                  : partition->replicas;
    if (record && (in_flight || !arrived))
        keep(g, topic, partition->id, record->original, record->original_leader);
    else if (!in_flight || settled.count > 0)
        keep(g, topic, partition->id, settled, leader);
    else
        remark_add(g->arena, &g->saved.conflicts, arena_printf(g->arena, "%s-%d", topic->name, partition->id),
                   "not rolled back, because it was moving when the snapshot was taken, and the snapshot does not tell "
                   "its old replicas from its new ones");
}

static void compare_key(struct gatherer *g, const struct present *then, const char *entity, const char *key)
{
    const char *now = value_now(g, entity, key);
    const char *saved = run_lasting_value(then->run, entity, cluster_config(then->cluster, entity), key);
    if (text_equal(now, saved) || (!g->saved.covers_throttles && is_throttle_key(key)))
        return;
    VEC_PUSH(g->arena, &g->saved.edits, (struct config_edit){entity, key, now, saved});
}

static void compare_config(struct gatherer *g, const struct present *then, const char *entity)
{
    /* What was unreadable then and still is has not changed, as far as anyone can tell. */
    if (g->present->no_configs || names_contain(&g->scope.repaired_configs, entity) ||
        (cluster_unreadable_config(then->cluster, entity) && cluster_unreadable_config(g->present->cluster, entity)) ||
        !config_is_readable(g, then->cluster, entity) || !config_is_readable(g, g->present->cluster, entity))
        return;
    const struct config *sides[] = {cluster_config(then->cluster, entity), cluster_config(g->present->cluster, entity)};
    struct names keys = {0};
    for (size_t side = 0; side < COUNT_OF(sides); side++)
        for (size_t i = 0; sides[side] && i < sides[side]->entries.count; i++)
            VEC_PUSH(g->arena, &keys, sides[side]->entries.items[i].key);
    const struct override *ours = run_override(g->present->run, entity);
    for (size_t i = 0; ours && i < ours->keys.count; i++)
        VEC_PUSH(g->arena, &keys, ours->keys.items[i].key);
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
                                       const struct names *moving, struct undo_scope scope)
{
    struct gatherer g = {.arena = arena, .present = present, .scope = scope, .of_snapshot = true};
    /* The throttles of another tool's move cannot be told from the operator's, and must not come back for good. */
    g.saved.covers_throttles = moving->count == 0 || run_is_open(then->run);

    VEC_EACH (old, &then->cluster->topics) {
        const struct topic *topic =
            old->deleting ? NULL : same_topic(&g, old->name, topic_identity_in(then->cluster, old, present->cluster));
        if (!topic)
            continue;
        VEC_EACH (partition, &old->partitions)
            if (!scope.no_placement && partition_is_chosen(scope.only_partitions, old->name, partition->id))
                keep_partition(&g, then, moving, topic, partition);
        if (!is_chosen_whole(&g, old->name))
            continue;
        if (topic->partitions.count > old->partitions.count)
            remark_add(arena, &g.saved.remarks, arena_printf(arena, "topic %s", old->name),
                       "it has grown from %zu to %zu partitions; the new ones stay where they are",
                       old->partitions.count, topic->partitions.count);
        compare_config(&g, then, topic_entity(arena, old->name));
    }
    if (!scope.topics)
        compare_broker_configs(&g, then);
    VEC_EACH (znode, &then->cluster->unreadable) {
        if (znode->topic && is_chosen(&g, znode->topic) && cluster_topic(present->cluster, znode->topic))
            remark_add(arena, &g.saved.conflicts, arena_printf(arena, "topic %s", znode->topic),
                       "not rolled back, because its znode could not be read when the snapshot was taken");
        else if (!text_starts_with(znode->path, PATH_CONFIG "/"))
            remark_add(arena, &g.saved.remarks, znode->path, "ignored, because it is unreadable in the snapshot");
    }
    return finish(&g);
}
