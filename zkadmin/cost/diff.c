#include "cost/diff.h"

#include "cost/plan_cost.h"
#include "model/paths.h"
#include "model/topic_identity.h"

const char *const topic_change_names[] = {"added", "removed", "recreated", "resized"};

static struct broker_list replicas_in(struct arena *arena, struct cluster_state state, const char *topic,
                                      const struct partition *partition)
{
    return settled_replicas(arena, state.cluster, state.run, topic, partition);
}

static void compare_placement(struct arena *arena, struct placement_change change, struct diff *diff)
{
    if (!brokers_equal(change.before, change.after))
        VEC_PUSH(arena, &diff->placements, change);
}

static void add_keys(struct arena *arena, const struct config *config, const struct override *override,
                     struct names *keys)
{
    if (config)
        VEC_EACH (entry, &config->entries)
            VEC_PUSH(arena, keys, entry->key);
    if (override)
        VEC_EACH (edit, &override->keys)
            VEC_PUSH(arena, keys, edit->key);
}

static void compare_config(struct arena *arena, struct cluster_state before, struct cluster_state after,
                           const char *entity, struct diff *diff)
{
    const struct config *old = cluster_config(before.cluster, entity), *new = cluster_config(after.cluster, entity);
    struct names keys = {0};
    add_keys(arena, old, run_override(before.run, entity), &keys);
    add_keys(arena, new, run_override(after.run, entity), &keys);
    names_sort_unique(&keys);
    VEC_EACH (key, &keys) {
        const char *was = run_lasting_value(before.run, entity, old, *key);
        const char *is = run_lasting_value(after.run, entity, new, *key);
        if (!text_equal(was, is))
            VEC_PUSH(arena, &diff->configs, (struct config_edit){entity, *key, was, is});
    }
}

/* A state lacks such a topic only because it could not be read: no difference is known there. */
static bool is_unreadable(struct cluster_state state, const char *topic)
{
    return cluster_unreadable(state.cluster, TOPIC_PATH, topic) != NULL;
}

/* NULL if either lacks it, or has another topic of that name. */
static const struct topic *topic_in_both(struct cluster_state before, struct cluster_state after, const char *name)
{
    const struct topic *old = cluster_topic(before.cluster, name), *new = cluster_topic(after.cluster, name);
    return old && new && !topic_was_recreated(topic_identity_in(before.cluster, old, after.cluster), new) ? new : NULL;
}

static void compare_configs(struct arena *arena, struct cluster_state before, struct cluster_state after,
                            struct diff *diff)
{
    struct names entities = {0};
    VEC_EACH (config, &before.cluster->configs)
        VEC_PUSH(arena, &entities, config->entity);
    VEC_EACH (config, &after.cluster->configs)
        VEC_PUSH(arena, &entities, config->entity);
    names_sort_unique(&entities);
    VEC_EACH (entity, &entities) {
        const char *topic = entity_topic(*entity);
        if ((!topic || topic_in_both(before, after, topic)) && !cluster_unreadable_config(before.cluster, *entity) &&
            !cluster_unreadable_config(after.cluster, *entity))
            compare_config(arena, before, after, *entity, diff);
    }
}

static void compare_topic(struct arena *arena, struct cluster_state before, struct cluster_state after,
                          const struct topic *old, struct diff *diff)
{
    const struct topic *new = cluster_topic(after.cluster, old->name);
    struct topic_change change = {old->name, TOPIC_REMOVED, old->partitions.count, new ? new->partitions.count : 0};
    bool recreated = new && !topic_in_both(before, after, old->name);
    if (new)
        change.kind = recreated ? TOPIC_RECREATED : TOPIC_RESIZED;
    if (!new || recreated || change.partitions_before != change.partitions_after)
        VEC_PUSH(arena, &diff->topics, change);
    if (!new || recreated)
        return;
    VEC_EACH (partition, &old->partitions) {
        const struct partition *later = topic_partition(new, partition->id);
        if (later)
            compare_placement(arena,
                              (struct placement_change){old->name, partition->id,
                                                        replicas_in(arena, before, old->name, partition),
                                                        replicas_in(arena, after, old->name, later)},
                              diff);
    }
}

static struct broker_list registered_only_in(struct arena *arena, const struct cluster *one,
                                             const struct cluster *other)
{
    VEC(broker_id) ids = {0};
    VEC_EACH (broker, &one->brokers)
        if (!cluster_broker(other, broker->id))
            VEC_PUSH(arena, &ids, broker->id);
    return (struct broker_list){ids.items, ids.count};
}

struct diff diff_between(struct arena *arena, struct cluster_state before, struct cluster_state after)
{
    struct diff diff = {.gone = registered_only_in(arena, before.cluster, after.cluster),
                        .joined = registered_only_in(arena, after.cluster, before.cluster)};

    VEC_EACH (topic, &before.cluster->topics)
        if (!is_unreadable(after, topic->name))
            compare_topic(arena, before, after, topic, &diff);
    VEC_EACH (topic, &after.cluster->topics)
        if (!cluster_topic(before.cluster, topic->name) && !is_unreadable(before, topic->name))
            VEC_PUSH(arena, &diff.topics, (struct topic_change){topic->name, TOPIC_ADDED, 0, topic->partitions.count});
    compare_configs(arena, before, after, &diff);
    return diff;
}

struct diff diff_to_plan(struct arena *arena, struct cluster_state before, const struct plan *plan,
                         struct plan *unknown)
{
    struct diff diff = {0};
    VEC_EACH (move, plan) {
        const struct partition *partition = cluster_partition(before.cluster, move->topic, move->partition);
        if (partition)
            compare_placement(arena,
                              (struct placement_change){move->topic, move->partition,
                                                        replicas_in(arena, before, move->topic, partition),
                                                        move->target},
                              &diff);
        else if (!is_unreadable(before, move->topic))
            VEC_PUSH(arena, unknown, *move);
    }
    return diff;
}

struct plan diff_as_plan(struct arena *arena, const struct diff *diff)
{
    struct plan plan = {0};
    VEC_EACH (change, &diff->placements)
        VEC_PUSH(arena, &plan,
                 (struct move){.topic = change->topic, .partition = change->partition, .target = change->after});
    return plan;
}

bool diff_is_empty(const struct diff *diff)
{
    return !diff->placements.count && !diff->topics.count && !diff->configs.count && !diff->gone.count &&
           !diff->joined.count && !diff->access.count;
}
