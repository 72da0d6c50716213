/* A key that no znode sets has the value of server.properties, which we take to be the worst unless the brokers told
 * it. Keys that only decide how soon expired messages go, such as segment.ms, are no harm. */
#include "safety/edit_harm.h"

#include "model/secret.h"
#include "model/static_settings.h"

#include <string.h>
#include <strings.h>

/* Each gets the values that are in force before and after. They differ, and NULL is unknown. */
typedef bool worsens(const char *before, const char *after);

static bool parse_limit(const char *value, int64_t *limit)
{
    bool is_number = config_value_number(value, limit);
    if (is_number && *limit < 0)
        *limit = INT64_MAX;
    return is_number;
}

/* A negative limit is none. */
static bool lowers_limit(const char *before, const char *after)
{
    int64_t old, new;
    return (parse_limit(after, &new) ? new : 0) < (parse_limit(before, &old) ? old : INT64_MAX);
}

static bool may_say(const char *value, const char *word)
{
    return !value || strcasestr(value, word);
}

static bool surely_says(const char *value, const char *word)
{
    return value && strcasestr(value, word);
}

static bool turns_on(const char *before, const char *after)
{
    return may_say(after, "true") && !surely_says(before, "true");
}

static bool adds_cleanup(const char *before, const char *after)
{
    return (may_say(after, "delete") && !surely_says(before, "delete")) ||
           (may_say(after, "compact") && !surely_says(before, "compact"));
}

static bool switches(const char *before, const char *after)
{
    return surely_says(before, "true") != surely_says(after, "true");
}

static bool lowers_known_limit(const char *before, const char *after)
{
    return after && lowers_limit(before, after);
}

enum cost { COST_MESSAGES, COST_TIERING, COST_MIN_ISR, COST_LARGE_MESSAGES };

static const struct rule {
    const char *topic_key, *broker_key; /* either may be NULL */
    enum cost cost;
    worsens *worsens;
} rules[] = {
    {KEY_RETENTION, "log.retention.ms", COST_MESSAGES, lowers_limit},
    {NULL, "log.retention.minutes", COST_MESSAGES, lowers_limit},
    {NULL, "log.retention.hours", COST_MESSAGES, lowers_limit},
    {"retention.bytes", "log.retention.bytes", COST_MESSAGES, lowers_limit},
    {"local.retention.ms", "log.local.retention.ms", COST_MESSAGES, lowers_limit},
    {"local.retention.bytes", "log.local.retention.bytes", COST_MESSAGES, lowers_limit},
    {"cleanup.policy", "log.cleanup.policy", COST_MESSAGES, adds_cleanup},
    {"delete.retention.ms", "log.cleaner.delete.retention.ms", COST_MESSAGES, lowers_limit},
    {"min.compaction.lag.ms", "log.cleaner.min.compaction.lag.ms", COST_MESSAGES, lowers_limit},
    {"max.compaction.lag.ms", "log.cleaner.max.compaction.lag.ms", COST_MESSAGES, lowers_limit},
    {"unclean.leader.election.enable", "unclean.leader.election.enable", COST_MESSAGES, turns_on},
    {"remote.storage.enable", NULL, COST_TIERING, switches},
    {"remote.log.copy.disable", NULL, COST_TIERING, switches},
    {"remote.log.delete.on.disable", NULL, COST_TIERING, switches},
    {"confluent.tier.enable", NULL, COST_TIERING, switches},
    {KEY_MIN_ISR, KEY_MIN_ISR, COST_MIN_ISR, NULL},
    {"max.message.bytes", "message.max.bytes", COST_LARGE_MESSAGES, lowers_known_limit},
};

static const struct rule *rule_for(const struct config_edit *edit)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (text_equal(edit->key, entity_topic(edit->entity) ? rules[i].topic_key : rules[i].broker_key))
            return &rules[i];
    return NULL;
}

bool edit_needs_states(const struct config_edit *edit)
{
    return text_equal(edit->key, KEY_MIN_ISR);
}

struct screen {
    struct arena *arena;
    const struct edit_guard *guard;
    const struct config_edits *edits;
    struct cluster cluster;     /* a copy, which takes each edit that passes, in the order of writing */
    bool told[COUNT_OF(rules)]; /* each broker's value of the rule's key is known */
    struct screened_edits result;
};

struct values {
    const char *before, *after;
};

/* What is in force for the subject of `edit` on one broker: a topic's own value, the broker's, or the default. */
static struct values values_on(const struct screen *s, const struct rule *rule, const struct config_edit *edit,
                               const struct config *broker, broker_id id)
{
    const char *fallback = NULL;
    if (rule->broker_key && entity_topic(edit->entity))
        fallback = config_get(broker, rule->broker_key);
    if (rule->broker_key && !fallback && !text_equal(edit->entity, ENTITY_BROKER_DEFAULTS))
        fallback = config_get(cluster_config(&s->cluster, ENTITY_BROKER_DEFAULTS), rule->broker_key);
    if (!fallback)
        fallback = static_setting(s->cluster.facts, id, rule->broker_key);
    return (struct values){edit->before ? edit->before : fallback, edit->after ? edit->after : fallback};
}

static bool is_worse(const struct rule *rule, struct values values)
{
    return !text_equal(values.before, values.after) && rule->worsens(values.before, values.after);
}

/* Fills `worse` with the values that it is judged by. */
static bool worsens_on_a_broker(const struct screen *s, const struct rule *rule, const struct config_edit *edit,
                                struct values *worse)
{
    bool concerns_all = entity_topic(edit->entity) || text_equal(edit->entity, ENTITY_BROKER_DEFAULTS);
    VEC_EACH (broker, &s->cluster.brokers) {
        const char *entity = broker_entity(s->arena, broker->id);
        *worse = values_on(s, rule, edit, cluster_config(&s->cluster, entity), broker->id);
        if ((concerns_all || text_equal(edit->entity, entity)) && is_worse(rule, *worse))
            return true;
    }
    return false;
}

static bool worsens_anywhere(const struct screen *s, const struct rule *rule, const struct config_edit *edit,
                             struct values *worse)
{
    bool of_stopped_broker = !entity_topic(edit->entity) && !text_equal(edit->entity, ENTITY_BROKER_DEFAULTS) &&
                             !cluster_broker(&s->cluster, (broker_id)strtol(entity_name(edit->entity), NULL, 10));
    if (s->told[rule - rules] && !of_stopped_broker)
        return worsens_on_a_broker(s, rule, edit, worse);
    *worse = values_on(s, rule, edit, NULL, NO_BROKER);
    VEC_EACH (config, &s->cluster.configs) {
        if (entity_topic(config->entity))
            break; /* they sort after the brokers' */
        if (is_worse(rule, values_on(s, rule, edit, config, NO_BROKER)))
            return true;
    }
    return is_worse(rule, *worse);
}

static bool is_pending(const struct screen *s, const struct config_edit *edit)
{
    const struct config *config = cluster_config(s->guard->cluster, edit->entity);
    return config_edit_applies(edit, run_lasting_value(s->guard->run, edit->entity, config, edit->key));
}

/* The retention and clean-up of a tiered topic have to fit its tiering, or brokers reject the whole config. */
static bool tiering_differs(const struct screen *s, const struct config_edit *edit)
{
    const struct config_edit *other = edit, *end = s->edits->items + s->edits->count;
    while (other > s->edits->items && text_equal(other[-1].entity, edit->entity))
        other--;
    for (; other < end && text_equal(other->entity, edit->entity); other++) {
        const struct rule *rule = rule_for(other);
        if (rule && rule->cost == COST_TIERING && is_pending(s, other) && switches(other->before, other->after))
            return true;
    }
    return false;
}

static size_t in_sync_by_then(const struct screen *s, const struct topic *topic, const struct partition *partition)
{
    const struct move *move = s->guard->planned ? plan_find(s->guard->planned, topic->name, partition->id) : NULL;
    if (!move)
        return partition_count_in_sync(&s->cluster, partition, partition->replicas);
    return partition_count_in_sync(&s->cluster, partition, move->target) +
           brokers_count_missing(partition->replicas, move->target);
}

/* Whether the minimum that a leader applies to `topic` is the one that `edit` changes. */
static bool min_isr_follows(const struct screen *s, const struct config_edit *edit, const char *topic,
                            const char *leader)
{
    if (entity_topic(edit->entity))
        return true;
    if (config_get(cluster_topic_config(&s->cluster, topic), KEY_MIN_ISR))
        return false;
    return text_equal(edit->entity, leader) || (text_equal(edit->entity, ENTITY_BROKER_DEFAULTS) &&
                                                !config_get(cluster_config(&s->cluster, leader), KEY_MIN_ISR));
}

struct stopped {
    struct names surely, perhaps; /* partitions that take writes now, and would not */
};

static void find_stopped_in(const struct screen *s, const struct rule *rule, const struct config_edit *edit,
                            const struct topic *topic, struct stopped *stopped)
{
    VEC_EACH (partition, &topic->partitions) {
        broker_id leader = partition_leader(&s->cluster, partition);
        const char *entity = broker_entity(s->arena, leader);
        if (leader == NO_BROKER || !min_isr_follows(s, edit, topic->name, entity))
            continue;
        struct values values = values_on(s, rule, edit, cluster_config(&s->cluster, entity), leader);
        int64_t in_sync = (int64_t)in_sync_by_then(s, topic, partition), before, after;
        if (!parse_limit(values.before, &before))
            before = s->guard->guards->min_isr;
        if (!parse_limit(values.after, &after))
            after = s->guard->guards->min_isr;
        if (in_sync < before || in_sync >= (after ? after : 2))
            continue;
        struct names *list = after ? &stopped->surely : &stopped->perhaps;
        VEC_PUSH(s->arena, list, arena_printf(s->arena, "%s-%d", topic->name, partition->id));
    }
}

static void tell(struct screen *s, struct names *list, const struct config_edit *edit, const char *text)
{
    VEC_PUSH(s->arena, list, arena_printf(s->arena, "%s of %s: %s", edit->key, edit->entity, text));
}

static const char *change_text(const struct screen *s, const struct config_edit *edit)
{
    if (!edit->after)
        return "removing it";
    return arena_printf(s->arena, "setting it to %s", text_shortened(s->arena, edit->after));
}

static bool pass_with_flag(struct screen *s, const struct config_edit *edit, const char *harm, const char *flag,
                           bool given)
{
    const char *change = change_text(s, edit);
    if (given)
        tell(s, &s->result.warnings, edit, arena_printf(s->arena, "%s %s", change, harm));
    else
        tell(s, &s->result.refusals, edit,
             arena_printf(s->arena, "not changed, because %s %s; to change it anyway, add %s", change, harm, flag));
    return given;
}

static bool pass_min_isr(struct screen *s, const struct rule *rule, const struct config_edit *edit)
{
    struct stopped stopped = {0};
    const char *name = entity_topic(edit->entity);
    VEC_EACH (topic, &s->cluster.topics)
        if (!name || text_equal(name, topic->name))
            find_stopped_in(s, rule, edit, topic, &stopped);
    if (stopped.surely.count > 0)
        return pass_with_flag(s, edit,
                              arena_printf(s->arena, "stops writes with acks=all to %s (too few replicas in sync)",
                                           names_text(s->arena, &stopped.surely, 5)),
                              "--allow-downtime", guards_allow_downtime(s->guard->guards, entity_topic(edit->entity)));
    if (stopped.perhaps.count > 0)
        tell(s, &s->result.warnings, edit,
             arena_printf(s->arena, "removing it stops writes with acks=all to %s if server.properties sets it above 1",
                          names_text(s->arena, &stopped.perhaps, 5)));
    return true;
}

static bool pass(struct screen *s, const struct config_edit *edit)
{
    if (edit_stays_with_secret(s->edits, edit)) {
        tell(s, &s->result.secrets, edit,
             "not changed, because zkadmin changes no secret and no key that works together with one; use "
             "kafka-configs.sh");
        return false;
    }
    const struct rule *rule = rule_for(edit);
    if (!rule)
        return true;
    if (rule->cost == COST_MIN_ISR)
        return pass_min_isr(s, rule, edit);
    if (rule->cost != COST_LARGE_MESSAGES && tiering_differs(s, edit)) {
        tell(s, &s->result.refusals, edit,
             "not changed, because tiered storage was turned on or off since then, and brokers would reject the old "
             "config; use kafka-configs.sh");
        return false;
    }
    struct values values;
    if (!worsens_anywhere(s, rule, edit, &values))
        return true;
    if (rule->cost == COST_LARGE_MESSAGES) {
        tell(s, &s->result.warnings, edit,
             arena_printf(s->arena, "after %s, brokers refuse larger messages", change_text(s, edit)));
        return true;
    }
    return pass_with_flag(s, edit,
                          values.before && values.after
                              ? "can delete messages"
                              : "can delete messages (ZooKeeper does not show the value in server.properties)",
                          "--allow-data-loss", s->guard->guards->allow_data_loss);
}

/* Only the brokers' configs are fallbacks for later edits. */
static void apply_to_copy(struct screen *s, const struct config_edit *edit)
{
    if (entity_topic(edit->entity))
        return;
    if (!cluster_config(&s->cluster, edit->entity)) {
        VEC_PUSH(s->arena, &s->cluster.configs, (struct config){.entity = edit->entity});
        cluster_sort(&s->cluster);
    }
    config_set(s->arena, cluster_config(&s->cluster, edit->entity), edit->key, edit->after);
}

struct screened_edits screen_edits(struct arena *arena, const struct edit_guard *guard,
                                   const struct config_edits *edits)
{
    struct screen s = {.arena = arena, .guard = guard, .edits = edits, .cluster = *guard->cluster};
    s.cluster.configs.items =
        arena_copy(arena, s.cluster.configs.items, s.cluster.configs.count, sizeof(struct config));
    s.cluster.configs.capacity = 0;
    for (size_t i = 0; i < COUNT_OF(rules) && edits->count > 0; i++)
        s.told[i] = all_brokers_told(guard->cluster, rules[i].broker_key);
    VEC_EACH (edit, edits) {
        struct config_edit screened = *edit;
        bool readable = !cluster_unreadable_config(guard->cluster, edit->entity);
        if (!readable)
            tell(&s, &s.result.refusals, edit, "not changed, because the znode of that config cannot be read");
        if (readable && is_pending(&s, edit) && pass(&s, edit))
            apply_to_copy(&s, edit);
        else
            screened.after = screened.before;
        VEC_PUSH(arena, &s.result.edits, screened);
    }
    return s.result;
}
