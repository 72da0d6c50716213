/* Lost configs of topics and brokers. Brokers tell their own settings from memory, but read a topic's from ZooKeeper,
 * so those come from the snapshot, and a retention that would delete something is held. */
#include "rollback/repair_configs.h"

#include "format/znodes/run_record.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"
#include "model/static_settings.h"
#include "safety/edit_harm.h"
#include "safety/hold.h"

/* Of all replicas that were asked. */
struct extent {
    int64_t age_ms, bytes; /* of the oldest message, and of the largest log; INT64_MAX if that is not known */
    size_t fewest_replicas;
};

static void widen(const struct repairer *r, struct extent *extent, const char *topic, int32_t partition,
                  struct broker_list replicas)
{
    int64_t age_ms = INT64_MAX, bytes = INT64_MAX;
    VEC_EACH (id, &replicas) {
        const struct replica_view *replica = view_replica(view_broker(r->in->leaders, *id), topic, partition);
        if (!replica || !replica->leader)
            continue;
        bool is_empty = replica->start_offset == replica->end_offset;
        bytes = is_empty ? 0 : replica->bytes == SIZE_UNKNOWN ? INT64_MAX : replica->bytes;
        if (is_empty || replica->oldest_ms > 0)
            age_ms = is_empty ? -1 : r->in->cluster->seen_at_ms + HOLD_GRACE_MS - replica->oldest_ms;
    }
    extent->age_ms = age_ms > extent->age_ms ? age_ms : extent->age_ms;
    extent->bytes = bytes > extent->bytes ? bytes : extent->bytes;
    extent->fewest_replicas = replicas.count < extent->fewest_replicas ? replicas.count : extent->fewest_replicas;
}

static struct extent extent_of(const struct repairer *r, const char *name)
{
    struct extent extent = {-1, 0, SIZE_MAX};
    const struct topic *live = cluster_topic(r->in->cluster, name);
    const struct served_topic *served = live ? NULL : served_topic(r->in, name);
    for (size_t i = 0; live && i < live->partitions.count; i++)
        widen(r, &extent, name, live->partitions.items[i].id, live->partitions.items[i].replicas);
    for (size_t i = 0; served && i < served->partitions.count; i++)
        widen(r, &extent, name, served->partitions.items[i].id, served->partitions.items[i].replicas);
    return live || served ? extent : (struct extent){INT64_MAX, INT64_MAX, SIZE_MAX};
}

static const char *value_on(const struct repairer *r, const struct config *config, broker_id id, const char *key,
                            const char *broker_key)
{
    const char *own = config_get(config, key);
    return own ? own : cluster_broker_setting(r->in->cluster, id, broker_key);
}

static struct override hold_for(const struct repairer *r, const struct config *config, bool is_known,
                                struct extent extent)
{
    struct hold hold = {.arena = r->arena, .config = config};
    if (!is_known || r->in->cluster->brokers.count == 0)
        hold_retention(&hold, NULL);
    if (!is_known)
        hold_key(&hold, KEY_CLEANUP_POLICY, "delete", NULL);
    /* Brokers do not tell whether the cleaner has worked on a log. */
    struct log_extent logs = {extent.age_ms, extent.bytes, topic_is_kafkas_own(entity_topic(config->entity))};
    for (size_t i = 0; is_known && i < r->in->cluster->brokers.count; i++) {
        broker_id id = r->in->cluster->brokers.items[i].id;
        hold_for_log(&hold,
                     (struct log_settings){value_on(r, config, id, KEY_CLEANUP_POLICY, KEY_BROKER_CLEANUP_POLICY),
                                           value_on(r, config, id, KEY_RETENTION, KEY_BROKER_RETENTION),
                                           value_on(r, config, id, KEY_RETENTION_BYTES, KEY_BROKER_RETENTION_BYTES)},
                     logs);
    }
    return (struct override){.entity = config->entity, .keys = hold.keys};
}

/* Such a limit may have been lifted after the snapshot. */
static struct config without_limits_on_clients(struct repairer *r, const struct config *saved, const char *subject)
{
    struct config config = *saved;
    VEC_EACH (entry, &saved->entries) {
        const char *harm = harm_to_clients(r->in->cluster, entry->key, entry->value);
        if (!harm || r->in->guards->allow_downtime)
            continue;
        config_set(r->arena, &config, entry->key, NULL);
        remark_add(r->arena, &r->out.conflicts, subject, "%s=%s is left out, since it can %s; add --allow-downtime",
                   entry->key, entry->value, harm);
    }
    return config;
}

static void add_hold(const struct repairer *r, struct txn *txn, const struct override *hold)
{
    const char *path = arena_printf(r->arena, HOLD_PATH, entity_topic(hold->entity));
    const struct override *earlier = VEC_SEARCH(r->in->holds, hold, compare_by_name);
    if (earlier)
        txn_set(r->arena, txn, path, earlier->version, encode_override(r->arena, hold));
    else
        txn_create(r->arena, txn, OP_CREATE, path, encode_override(r->arena, hold));
}

static void put_topic_config_back(struct repairer *r, const char *name)
{
    struct arena *arena = r->arena;
    const char *entity = topic_entity(arena, name), *subject = arena_printf(arena, "the config of topic %s", name);
    bool is_saved = saved_topic(r->in, name) && !cluster_unreadable_config(r->in->then->cluster, entity);
    struct config config = is_saved ? saved_config(r, entity) : (struct config){.entity = entity};
    struct extent extent = extent_of(r, name);
    config = without_limits_on_clients(r, &config, subject);
    int64_t min_isr;
    if (!is_saved && topic_is_kafkas_own(name))
        config_set(arena, &config, KEY_CLEANUP_POLICY, "compact");
    else if (!is_saved)
        remark_add(arena, &r->out.conflicts, subject,
                   "the snapshot lacks it, so it comes back with retention held; set it with kafka-configs.sh");
    if (config_get_number(&config, KEY_MIN_ISR, &min_isr) && min_isr > 0 && (size_t)min_isr > extent.fewest_replicas) {
        config_set(arena, &config, KEY_MIN_ISR, arena_printf(arena, "%zu", extent.fewest_replicas));
        remark_add(arena, &r->out.conflicts, subject,
                   "its saved " KEY_MIN_ISR " is lowered to the replicas that it has now");
    }
    struct override hold = hold_for(r, &config, is_saved || topic_is_kafkas_own(name), extent);
    config_put_hold(arena, &config, &hold.keys);
    struct txn *txn = begin_write(r, "%s: put back%s", subject, hold.keys.count > 0 ? ", with retention held" : "");
    txn_create(arena, txn, OP_CREATE, arena_printf(arena, CONFIG_PATH, entity), encode_config(arena, &config));
    if (hold.keys.count > 0) {
        add_hold(r, txn, &hold);
        remark_add(arena, &r->out.remarks, arena_printf(arena, "topic %s", name),
                   "the saved retention or compaction may delete messages that are kept now, so that is held until "
                   "`zkadmin restore --end-hold`");
    }
    add_config_notice(r, txn, entity);
    VEC_PUSH(arena, &r->out.entities, entity);
}

/* What these brokers tell for `key`, if all do and it is the same; else NULL. */
static const char *told_by_all(const struct cluster_view *view, broker_id only, const char *key, bool *any_told)
{
    const char *value = NULL;
    bool same = true, first = true;
    *any_told = false;
    VEC_EACH (broker, &view->brokers) {
        if (only != NO_BROKER && broker->id != only)
            continue;
        const char *told = config_get(&broker->config, key);
        *any_told |= told != NULL;
        same &= first || text_equal(value, told);
        value = told;
        first = false;
    }
    return same ? value : NULL;
}

/* Brokers do not tell whether a value is dynamic or from server.properties. So those that decide what is deleted are
 * written down as they are in force, unless they are Kafka's defaults. */
static const struct config_entry pinned[] = {
    {KEY_BROKER_RETENTION, NULL}, {KEY_BROKER_RETENTION_BYTES, "-1"}, {KEY_BROKER_CLEANUP_POLICY, "delete"}};

/* `defaults` is NULL for the config that all brokers share. */
static struct config broker_config(const struct repairer *r, const char *entity, broker_id id,
                                   const struct config *defaults)
{
    const struct cluster_view *view = r->in->settings;
    struct config saved = saved_config(r, entity), config = saved;
    bool any_told;
    if (!view || (defaults && !view_broker(view, id)))
        return config;
    VEC_EACH (entry, &saved.entries) {
        const char *told = told_by_all(view, id, entry->key, &any_told);
        /* They tell no secret and no throttle, but any setting of their logs that has a value. */
        if (told || (!any_told && text_starts_with(entry->key, "log.")))
            config_set(r->arena, &config, entry->key, told);
    }
    for (size_t i = 0; i < COUNT_OF(pinned); i++) {
        const char *told = told_by_all(view, id, pinned[i].key, &any_told),
                   *shared = config_get(defaults, pinned[i].key);
        if (told && !text_equal(told, shared ? shared : pinned[i].value))
            config_set(r->arena, &config, pinned[i].key, told);
    }
    return config;
}

static void add_broker_config(struct repairer *r, struct txn *txn, const struct config *config)
{
    VEC_PUSH(r->arena, &r->out.entities, config->entity);
    if (config->entries.count == 0)
        return;
    txn_create(r->arena, txn, OP_CREATE, arena_printf(r->arena, CONFIG_PATH, config->entity),
               encode_config(r->arena, config));
    add_config_notice(r, txn, config->entity);
}

/* Before Kafka 1.1 only throttles are dynamic. */
static bool settings_are_known(const struct repair_input *in, const char **cause)
{
    *cause = "the brokers were not asked";
    for (size_t i = 0; in->settings && i < in->settings->brokers.count; i++) {
        const struct answer *answer = &in->settings->brokers.items[i].config_answer;
        *cause = answer->cause;
        if (answer->status != ANSWER_OK && answer->status != ANSWER_TOO_OLD)
            return false;
    }
    return in->settings != NULL;
}

static void put_broker_configs_back(struct repairer *r)
{
    const struct repair_input *in = r->in;
    const char *cause;
    struct names entities = {0};
    VEC_EACH (config, &in->then->cluster->configs)
        if (!entity_topic(config->entity))
            VEC_PUSH(r->arena, &entities, config->entity);
    if (!settings_are_known(in, &cause) && !in->guards->allow_data_loss) {
        VEC_EACH (entity, &entities)
            VEC_PUSH(r->arena, &r->out.entities, *entity);
        remark_add(r->arena, &r->out.conflicts, PATH_BROKER_CONFIGS,
                   "not put back, because the retention that is in force is not known (%s); give --command-config, or "
                   "take the snapshot's with --allow-data-loss",
                   cause);
        return;
    }
    if (cluster_unreadable(in->then->cluster, PATH_BROKER_CONFIGS))
        remark_add(r->arena, &r->out.conflicts, PATH_BROKER_CONFIGS,
                   "the snapshot was denied it, so only the retention comes back; set the rest with kafka-configs.sh");
    VEC_EACH (broker, &in->cluster->brokers)
        VEC_PUSH(r->arena, &entities, broker_entity(r->arena, broker->id));
    names_sort_unique(&entities);
    struct txn *txn = begin_write(r, PATH_BROKER_CONFIGS ": put back, with the values that the brokers tell");
    txn_create(r->arena, txn, OP_CREATE, PATH_BROKER_CONFIGS, NULL);
    struct config defaults = broker_config(r, ENTITY_BROKER_DEFAULTS, NO_BROKER, NULL);
    add_broker_config(r, txn, &defaults);
    VEC_EACH (entity, &entities) {
        int64_t id;
        if (!config_value_number(entity_name(*entity), &id))
            continue;
        struct config config = broker_config(r, *entity, (broker_id)id, &defaults);
        add_broker_config(r, txn, &config);
    }
}

/* The snapshot knows of topics that never had a config. */
static bool had_no_config(const struct repairer *r, const char *name)
{
    const struct cluster *then = r->in->then->cluster;
    const char *entity = topic_entity(r->arena, name);
    return !path_is_lost(r->in->cluster->lost, PATH_TOPIC_CONFIGS) && saved_topic(r->in, name) &&
           !cluster_loaded_config(then, entity) && !cluster_unreadable_config(then, entity);
}

void repair_configs(struct repairer *r)
{
    const struct repair_input *in = r->in;
    const struct lost_znodes *lost = in->cluster->lost;
    if (repair_wants(in, ONLY_CONFIGS)) {
        r->out.renews_notices |= path_is_lost(lost, PATH_CONFIG_CHANGES);
        if (path_is_lost(lost, PATH_TOPIC_CONFIGS))
            txn_create(r->arena, begin_write(r, PATH_TOPIC_CONFIGS ": made anew"), OP_CREATE, PATH_TOPIC_CONFIGS, NULL);
        if (path_is_lost(lost, PATH_BROKER_CONFIGS) && cluster_takes_config_changes(in->cluster))
            put_broker_configs_back(r);
        VEC_EACH (name, &lost->configs)
            if (repair_chooses(in, *name) && !had_no_config(r, *name))
                put_topic_config_back(r, *name);
    }
    VEC_EACH (name, &lost->topics) {
        const char *entity = topic_entity(r->arena, *name);
        if (repair_wants(in, ONLY_TOPICS) && repair_chooses(in, *name) && !cluster_topic(in->cluster, *name) &&
            !cluster_loaded_config(in->cluster, entity) && !cluster_unreadable_config(in->cluster, entity))
            put_topic_config_back(r, *name);
    }
    if (r->out.entities.count > 0)
        remark_add(
            r->arena, &r->out.remarks, NULL,
            "lost configs come from the snapshot, without later changes; `zkadmin changes --data-dir DIR` lists those");
}
