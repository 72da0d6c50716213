#include "steps/overrides.h"

#include "model/secret.h"
#include "model/throttles.h"
#include "model/txn.h"
#include "progress/batch_status.h"
#include "progress/left_copies.h"
#include "safety/retention.h"

#include <inttypes.h>
#include <string.h>

enum {
    WRITES_BYTE_LIMIT = TXN_BYTE_LIMIT / 3, /* the run's head shares the transaction */
    /* Each change of a list costs every broker a pass over all notices, so a short batch is not worth one. */
    LIST_TRIM_INTERVAL_MS = 5000,
};

static const char *const overridden_keys[] = {KEY_LEADER_RATE,       KEY_FOLLOWER_RATE, KEY_LEADER_REPLICAS,
                                              KEY_FOLLOWER_REPLICAS, KEY_RETENTION,     KEY_LOG_DIR_RATE};

/* Whether the last list that we wrote has the new replicas of this entry. */
static bool is_listed(struct arena *arena, const struct run *run, const struct batch_entry *entry)
{
    const struct move *move = &run->body->plan.items[entry->move];
    const struct config_edit *ours =
        override_key(run_override(run, topic_entity(arena, move->topic)), KEY_FOLLOWER_REPLICAS);
    return ours && throttle_list_has(arena, ours->after, move->partition,
                                     brokers_first(brokers_without(arena, entry->to, entry->from)));
}

/* Kafka counts the traffic of every listed replica against the rate, also once it is in sync. A finished partition
 * that stayed listed would slow the rest of its batch, or stop it. */
static bool leaves_the_lists(struct arena *arena, const struct run *run, const struct cluster *cluster,
                             const struct batch_entry *entry)
{
    return run->head.batch.submitted && entry_status(run, cluster, entry) == ENTRY_DONE &&
           (cluster->seen_at_ms - run->head.updated_ms >= LIST_TRIM_INTERVAL_MS || !is_listed(arena, run, entry));
}

static struct throttle_scope scope_of_batch(struct arena *arena, const struct run *run, const struct cluster *cluster)
{
    struct throttle_scope scope = {0};
    VEC_EACH (entry, &run->head.batch) {
        if (run->head.batch.kind != BATCH_DATA || !run_partition(run, cluster, entry->move))
            continue;
        const struct move *move = &run->body->plan.items[entry->move];
        if (!leaves_the_lists(arena, run, cluster, entry))
            throttle_scope_add_copy(arena, &scope, move->topic, move->partition, entry->from, entry->to);
        throttle_scope_add_brokers(arena, &scope, brokers_union(arena, entry->from, entry->to));
    }
    return scope;
}

/* Gives the topics and brokers that they involve, sorted. */
static struct names add_left_copies(struct arena *arena, struct throttle_scope *scope, const struct run *run,
                                    const struct cluster *cluster)
{
    struct names entities = {0};
    struct plan copies = left_copies(arena, run, cluster);
    VEC_EACH (copy, &copies) {
        struct broker_list replicas = cluster_partition(cluster, copy->topic, copy->partition)->replicas;
        throttle_scope_add_copy(arena, scope, copy->topic, copy->partition,
                                brokers_without(arena, replicas, copy->target), copy->target);
        VEC_PUSH(arena, &entities, topic_entity(arena, copy->topic));
        VEC_EACH (id, &replicas)
            VEC_PUSH(arena, &entities, broker_entity(arena, *id));
    }
    names_sort_unique(&entities);
    return entities;
}

/* One topic or broker, whose config is to be brought in line. */
struct entity_config {
    struct arena *arena;
    const struct pacing *pacing;
    const struct cluster *cluster;
    const struct throttled *throttled;
    const struct config *config;
    bool in_batch, in_left_copy, moves_disks;
};

static const char *wanted_retention(const struct entity_config *s, const char *theirs)
{
    const char *name = entity_topic(s->throttled->entity);
    if (!s->in_batch || !name || !s->pacing->retention_ms || !names_contain(&s->pacing->retention_topics, name))
        return NULL;
    const struct topic *topic = cluster_topic(s->cluster, name);
    return judge_retention(s->arena, s->cluster, topic, theirs, s->pacing->retention_ms).kind == VERDICT_SAFE
               ? arena_printf(s->arena, "%" PRId64, s->pacing->retention_ms)
               : NULL;
}

/* NULL if no copy needs anything of this key. One that an earlier run began keeps the rate that it has. */
static const char *wanted_value(const struct entity_config *s, const char *key, const char *theirs,
                                const struct config_edit *ours, enum policy policy)
{
    if (strcmp(key, KEY_RETENTION) == 0)
        return policy == POLICY_RESTORE ? NULL : wanted_retention(s, theirs);
    bool between_disks = strcmp(key, KEY_LOG_DIR_RATE) == 0;
    int64_t rate = s->pacing->throttle;
    bool of_this_run = (between_disks ? s->moves_disks : s->in_batch) && rate != THROTTLE_OFF;
    if (!of_this_run && (between_disks || !s->in_left_copy || !ours))
        return NULL;
    if (!of_this_run && is_throttle_rate_key(key) && policy != POLICY_INSIST)
        return ours->after;
    if (s->pacing->throttle_is_default)
        rate = throttle_within_limit(s->cluster, key, theirs, rate);
    return between_disks ? arena_printf(s->arena, "%" PRId64, rate)
                         : throttle_value(s->arena, s->throttled, key, rate, theirs);
}

struct key_outcome {
    const char *value;         /* that the key shall have */
    struct config_edit record; /* its key is NULL if nothing of ours is left */
};

/* The operator's edit wins; an edited list just gets our pairs added again. */
static struct key_outcome judge_key(const struct entity_config *s, const char *key, const struct override *old,
                                    enum policy policy)
{
    const struct config_edit *ours = override_key(old, key);
    const char *present = config_get(s->config, key);
    bool edited = ours && !override_stands(old, s->config, key);
    const char *theirs = ours && !edited ? ours->before : present;
    const char *wanted = wanted_value(s, key, theirs, ours, policy);
    bool yields = edited && policy != POLICY_INSIST && !is_throttle_list_key(key) && (present || !is_throttle_key(key));

    if (policy == POLICY_KEEP || (wanted && yields))
        return (struct key_outcome){present, ours ? (struct config_edit){ours->entity, key, theirs, ours->after}
                                                  : (struct config_edit){0}};
    if (!wanted)
        return (struct key_outcome){.value = theirs};
    return (struct key_outcome){wanted, {s->throttled->entity, key, theirs, wanted}};
}

static bool same_record(const struct config_edit *old, const struct config_edit *new)
{
    if (!old || !new->key)
        return !old && !new->key;
    return text_equal(old->before, new->before) && text_equal(old->after, new->after);
}

/* Written again, the record holds for the config of the topic that now has this name. */
static bool is_of_earlier_znode(const struct override *record, const struct config *config)
{
    return record && config && config->created_zxid > record->changed_zxid;
}

static struct config_write write_for(const struct cluster *cluster, const char *entity)
{
    const struct config *config = cluster_config(cluster, entity);
    struct config_write write = {.config = config ? *config : (struct config){.entity = entity}};
    write.config.without_notice = !cluster_takes_config_changes(cluster);
    return write;
}

static void set_key(struct arena *arena, struct config_write *write, const char *key, const char *value)
{
    if (text_equal(config_get(&write->config, key), value))
        return;
    config_set(arena, &write->config, key, value);
    text_printf(arena, &write->changes, "%s%s=%s", write->changes.count ? " " : "", key,
                value ? config_shown_value(key, value) : "(removed)");
    write->config_action = WRITE_PUT;
    write->beyond_lists |= !is_throttle_list_key(key);
}

/* A move between disks goes on whatever becomes of the batch or the run, so its throttle lasts as long as it does. */
static enum policy policy_of_key(const char *key, struct policies policies)
{
    if (strcmp(key, KEY_LOG_DIR_RATE) == 0)
        return policies.throttles == POLICY_INSIST ? POLICY_INSIST : POLICY_APPLY;
    return strcmp(key, KEY_RETENTION) == 0 ? policies.retention : policies.throttles;
}

static struct config_write reconcile(const struct entity_config *s, const struct override *old,
                                     struct policies policies)
{
    struct config_write write = write_for(s->cluster, s->throttled->entity);
    write.record = (struct override){.entity = s->throttled->entity,
                                     .version = old ? old->version : 0,
                                     .created_znode = old ? old->created_znode : !write.config.exists,
                                     .changed_zxid = INT64_MAX};
    for (size_t i = 0; i < COUNT_OF(overridden_keys); i++) {
        const char *key = overridden_keys[i];
        const struct config_edit *ours = override_key(old, key);
        struct key_outcome outcome = judge_key(s, key, old, policy_of_key(key, policies));
        set_key(s->arena, &write, key, outcome.value);
        if (outcome.record.key)
            VEC_PUSH(s->arena, &write.record.keys, outcome.record);
        if (!same_record(ours, &outcome.record) || (outcome.record.key && is_of_earlier_znode(old, s->config)))
            write.record_action = WRITE_PUT;
    }
    if (old && write.record.keys.count == 0) {
        write.record_action = WRITE_DELETE;
        if (old->created_znode && write.config.exists && write.config.entries.count == 0)
            write.config_action = WRITE_DELETE;
    }
    return write;
}

static size_t length_of(const char *text)
{
    return text ? strlen(text) : 0;
}

/* False, and nothing is added, once the transaction is full. */
static bool add_write(struct arena *arena, struct config_writes *writes, const struct config_write *write)
{
    if (write->config_action == WRITE_NOTHING && write->record_action == WRITE_NOTHING)
        return true;
    size_t bytes = 512 + 4 * strlen(write->config.entity);
    VEC_EACH (entry, &write->config.entries)
        bytes += 8 + strlen(entry->key) + strlen(entry->value);
    VEC_EACH (key, &write->record.keys)
        bytes += 96 + length_of(key->before) + length_of(key->after);
    writes->full = writes->count > 0 && writes->bytes + bytes > WRITES_BYTE_LIMIT;
    if (writes->full)
        return false;
    writes->bytes += bytes;
    VEC_PUSH(arena, writes, *write);
    return true;
}

/* Whoever changes our retention, or makes the topic tiered, wants its messages kept in the later batches too. */
static void review_retention(const struct entity_config *s, const struct override *old, struct config_writes *writes)
{
    const char *topic = entity_topic(s->throttled->entity);
    if (!topic || !names_contain(&s->pacing->retention_topics, topic) || !s->config)
        return;
    const struct config_edit *ours = override_key(old, KEY_RETENTION);
    const char *why = config_is_tiered(s->config) ? "it now uses tiered storage"
                      : ours && !text_equal(config_get(s->config, KEY_RETENTION), ours->after)
                          ? "someone else changed its retention.ms"
                          : NULL;
    if (!why)
        return;
    VEC_PUSH(s->arena, &writes->spared, topic);
    text_printf(s->arena, &writes->note, "%s--retention is refused for %s from now on, because %s",
                writes->note.count ? "; " : "", topic, why);
}

struct pacing pacing_after_writes(struct arena *arena, struct pacing pacing, const struct config_writes *writes)
{
    struct names named = pacing.retention_topics;
    if (writes->spared.count > 0)
        pacing.retention_topics = (struct names){0};
    for (size_t i = 0; writes->spared.count > 0 && i < named.count; i++)
        if (!names_contain(&writes->spared, named.items[i]))
            VEC_PUSH(arena, &pacing.retention_topics, named.items[i]);
    return pacing;
}

struct config_writes overrides_to_write(struct arena *arena, const struct run *run, const struct cluster *cluster,
                                        struct policies policies)
{
    /* An earlier zkadmin set overrides on the oldest Kafka too. They are put back, and no new ones are made. */
    if (!cluster_takes_config_changes(cluster))
        policies = (struct policies){POLICY_REMOVE, POLICY_RESTORE};
    struct throttle_scope scope = {0};
    if (policies.throttles != POLICY_RESTORE && policies.throttles != POLICY_REMOVE)
        scope = scope_of_batch(arena, run, cluster);
    size_t in_batch = scope.count;
    struct names of_left_copies = {0};
    if (policies.throttles != POLICY_REMOVE)
        of_left_copies = add_left_copies(arena, &scope, run, cluster);
    struct names moving_disks = {0};
    VEC_EACH (move, &run->head.disk_moves)
        VEC_PUSH(arena, &moving_disks, throttle_scope_add(arena, &scope, broker_entity(arena, move->broker))->entity);
    names_sort_unique(&moving_disks);
    VEC_EACH (override, &run->overrides)
        throttle_scope_add(arena, &scope, override->entity);

    struct config_writes writes = {0};
    for (size_t i = 0; i < scope.count; i++) {
        const char *entity = scope.items[i].entity;
        if (cluster_unreadable_config(cluster, entity))
            continue;
        struct entity_config each = {arena,
                                     &run->head.pacing,
                                     cluster,
                                     &scope.items[i],
                                     cluster_config(cluster, entity),
                                     i < in_batch,
                                     names_contain(&of_left_copies, entity),
                                     names_contain(&moving_disks, entity)};
        struct config_write write = reconcile(&each, run_override(run, entity), policies);
        if (!add_write(arena, &writes, &write))
            break;
        if (write.record_action != WRITE_NOTHING)
            review_retention(&each, run_override(run, entity), &writes);
    }
    names_sort_unique(&writes.spared);
    return writes;
}

struct config_writes edits_to_write(struct arena *arena, const struct config_edits *edits,
                                    const struct cluster *cluster, size_t *next)
{
    struct config_writes writes = {0};
    while (*next < edits->count) {
        const char *entity = edits->items[*next].entity, *topic = entity_topic(entity);
        struct config_write write = write_for(cluster, entity);
        bool writable = !config_obstacle(arena, cluster, entity) &&
                        (!topic || write.config.exists || cluster_topic(cluster, topic));
        size_t end = *next;
        for (; end < edits->count && strcmp(edits->items[end].entity, entity) == 0; end++) {
            const struct config_edit *edit = &edits->items[end];
            if (writable && config_edit_applies(edit, config_get(&write.config, edit->key)))
                set_key(arena, &write, edit->key, edit->after);
        }
        if (!add_write(arena, &writes, &write))
            break;
        *next = end;
    }
    return writes;
}
