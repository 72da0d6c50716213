#include "executor/overrides.h"

#include "base/clock.h"
#include "model/fate.h"
#include "model/txn.h"

#include <inttypes.h>
#include <string.h>

enum { WRITES_BYTE_LIMIT = TXN_BYTE_LIMIT / 3 }; /* the run's head shares the transaction */
#define KAFKA_DEFAULT_RETENTION_MS (7 * DAY_MS)

static const char *const overridden_keys[] = {KEY_LEADER_RATE, KEY_FOLLOWER_RATE, KEY_LEADER_REPLICAS,
                                              KEY_FOLLOWER_REPLICAS, KEY_RETENTION};

/* What the batch asks of one topic or broker. */
struct demand {
    const char *entity;
    bool in_batch;
    struct text leader_pairs, follower_pairs;
};

struct demands {
    VEC_FIELDS(struct demand);
};

static struct demand *demand_for(struct arena *arena, struct demands *demands, const char *entity)
{
    VEC_EACH (demand, demands)
        if (strcmp(demand->entity, entity) == 0)
            return demand;
    VEC_PUSH(arena, demands, (struct demand){.entity = entity});
    return &demands->items[demands->count - 1];
}

/* Any old replica may come to lead, so all are listed as senders; only the new ones are held back as fetchers. */
static struct demands gather_demands(struct arena *arena, const struct run *run, const struct cluster *cluster)
{
    struct demands demands = {0};
    VEC_EACH (entry, &run->head.batch) {
        if (run->head.batch.kind != BATCH_DATA || !run_partition(run, cluster, entry->move))
            continue;
        const struct move *move = &run->body->plan.items[entry->move];
        struct demand *topic = demand_for(arena, &demands, topic_entity(arena, move->topic));
        topic->in_batch = true;
        throttle_list_add(arena, &topic->leader_pairs, move->partition, entry->from);
        throttle_list_add(arena, &topic->follower_pairs, move->partition,
                          brokers_without(arena, entry->to, entry->from));
        struct broker_list involved = brokers_union(arena, entry->from, entry->to);
        VEC_EACH (id, &involved)
            demand_for(arena, &demands, broker_entity(arena, *id))->in_batch = true;
    }
    VEC_EACH (override, &run->overrides)
        demand_for(arena, &demands, override->entity);
    return demands;
}

struct subject {
    struct arena *arena;
    const struct pacing *pacing;
    const struct cluster *cluster;
    const struct demand *demand;
    const struct config *config;
};

static const char *wanted_retention(const struct subject *s, const char *topic, const char *theirs)
{
    const struct config *defaults = cluster_config(s->cluster, ENTITY_BROKER_DEFAULTS);
    const char *cleanup = config_get(s->config, "cleanup.policy");
    if (!cleanup)
        cleanup = config_get(defaults, "log.cleanup.policy");
    if (!s->pacing->retention_ms || !names_contain(&s->pacing->retention_topics, topic) ||
        text_starts_with(topic, "__") || (cleanup && strstr(cleanup, "compact")))
        return NULL;
    int64_t present = KAFKA_DEFAULT_RETENTION_MS;
    if (theirs)
        present = strtoll(theirs, NULL, 10);
    else
        config_get_number(defaults, "log.retention.ms", &present);
    bool shortens = present < 0 || s->pacing->retention_ms < present;
    return shortens ? arena_printf(s->arena, "%" PRId64, s->pacing->retention_ms) : NULL;
}

/* NULL if the batch needs nothing of this key. */
static const char *wanted_value(const struct subject *s, const char *key, const char *theirs)
{
    const char *topic = entity_topic(s->demand->entity);
    if (!s->demand->in_batch || is_throttle_rate_key(key) != !topic)
        return NULL;
    if (strcmp(key, KEY_RETENTION) == 0)
        return wanted_retention(s, topic, theirs);
    if (s->pacing->throttle == THROTTLE_OFF)
        return NULL;
    if (!topic)
        return arena_printf(s->arena, "%" PRId64, s->pacing->throttle);
    bool for_leaders = strcmp(key, KEY_LEADER_REPLICAS) == 0;
    return throttle_list_joined(s->arena, theirs, for_leaders ? &s->demand->leader_pairs : &s->demand->follower_pairs);
}

struct verdict {
    const char *value;         /* that the key shall have */
    struct config_edit record; /* its key is NULL if nothing of ours is left */
};

/* A throttle that has vanished was stripped by Kafka's --verify, and goes back on. Any other change is the
 * operator's edit, and wins; an edited list just gets our pairs added again. */
static struct verdict judge_key(const struct subject *s, const char *key, const struct config_edit *ours,
                                enum policy policy)
{
    const char *present = config_get(s->config, key);
    bool intact = ours && text_equal(present, ours->after);
    bool stripped = ours && !present && strcmp(key, KEY_RETENTION) != 0;
    bool edited = ours && !intact && !stripped;
    const char *theirs = intact || stripped ? ours->before : present;
    const char *wanted = policy == POLICY_RESTORE ? NULL : wanted_value(s, key, theirs);

    if (policy == POLICY_KEEP || (wanted && edited && policy == POLICY_APPLY && !is_throttle_list_key(key)))
        return (struct verdict){present, ours ? (struct config_edit){ours->entity, key, theirs, ours->after}
                                              : (struct config_edit){0}};
    if (!wanted)
        return (struct verdict){.value = intact ? theirs : present};
    return (struct verdict){wanted, {s->demand->entity, key, theirs, wanted}};
}

static bool same_record(const struct config_edit *old, const struct config_edit *new)
{
    if (!old || !new->key)
        return !old && !new->key;
    return text_equal(old->before, new->before) && text_equal(old->after, new->after);
}

static struct config_write write_for(const struct cluster *cluster, const char *entity)
{
    const struct config *config = cluster_config(cluster, entity);
    return (struct config_write){.config = config ? *config : (struct config){.entity = entity}};
}

static void set_key(struct arena *arena, struct config_write *write, const char *key, const char *value)
{
    if (text_equal(config_get(&write->config, key), value))
        return;
    config_set(arena, &write->config, key, value);
    text_printf(arena, &write->changes, "%s%s=%s", write->changes.count ? " " : "", key, value ? value : "(removed)");
    write->config_action = WRITE_PUT;
}

static struct config_write reconcile(const struct subject *s, const struct override *old, struct policies policies)
{
    struct config_write write = write_for(s->cluster, s->demand->entity);
    write.record = (struct override){
        s->demand->entity, old ? old->version : 0, old ? old->created_znode : !write.config.exists, {0}};
    for (size_t i = 0; i < COUNT_OF(overridden_keys); i++) {
        const char *key = overridden_keys[i];
        const struct config_edit *ours = override_key(old, key);
        struct verdict verdict =
            judge_key(s, key, ours, strcmp(key, KEY_RETENTION) == 0 ? policies.retention : policies.throttles);
        set_key(s->arena, &write, key, verdict.value);
        if (verdict.record.key)
            VEC_PUSH(s->arena, &write.record.keys, verdict.record);
        if (!same_record(ours, &verdict.record))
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

struct config_writes overrides_to_write(struct arena *arena, const struct run *run, const struct cluster *cluster,
                                        struct policies policies)
{
    struct config_writes writes = {0};
    struct demands demands = gather_demands(arena, run, cluster);
    VEC_EACH (demand, &demands) {
        struct subject subject = {arena, &run->head.pacing, cluster, demand, cluster_config(cluster, demand->entity)};
        struct config_write write = reconcile(&subject, run_override(run, demand->entity), policies);
        if (!add_write(arena, &writes, &write))
            break;
    }
    return writes;
}

struct config_writes edits_to_write(struct arena *arena, const struct config_edits *edits,
                                    const struct cluster *cluster, size_t *next)
{
    struct config_writes writes = {0};
    while (*next < edits->count) {
        const char *entity = edits->items[*next].entity, *topic = entity_topic(entity);
        struct config_write write = write_for(cluster, entity);
        size_t end = *next;
        for (; end < edits->count && strcmp(edits->items[end].entity, entity) == 0; end++) {
            const struct config_edit *edit = &edits->items[end];
            if (text_equal(config_get(&write.config, edit->key), edit->before) &&
                (!topic || cluster_topic(cluster, topic)))
                set_key(arena, &write, edit->key, edit->after);
        }
        if (!add_write(arena, &writes, &write))
            break;
        *next = end;
    }
    return writes;
}
