/* A key that no znode sets has the value of server.properties, which is unknown unless the brokers told it. Keys that
 * only decide how soon expired messages go, such as segment.ms, are no harm. */
#include "safety/edit_harm.h"

#include "model/secret.h"
#include "model/static_settings.h"
#include "safety/min_isr.h"

#include <fnmatch.h>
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

static bool turns_off(const char *before, const char *after)
{
    return may_say(after, "false") && !surely_says(before, "false");
}

/* For a limit that is as loose as can be unless somebody sets it, and that nobody can be relying on unless it is set.
 */
static bool lifts_known_limit(const char *before, const char *after)
{
    return before && lowers_limit(after, before);
}

static bool lowers_known_limit(const char *before, const char *after)
{
    return before && lowers_limit(before, after);
}

static bool trusts_producers_clocks(const char *before, const char *after)
{
    return may_say(after, "CreateTime") && !surely_says(before, "CreateTime");
}

static bool turns_to_zstd(const char *before, const char *after)
{
    return may_say(after, "zstd") && !surely_says(before, "zstd");
}

static bool lowers_version(const char *before, const char *after)
{
    return !before || !after || strverscmp(after, before) < 0;
}

struct cost {
    enum harm harm;
    const char *text; /* follows "can" */
};

static const struct cost deletes = {HARM_DATA_LOSS, "delete messages"},
                         weakens = {HARM_DATA_LOSS, "lose acknowledged messages when a broker fails"},
                         retiers = {HARM_FORBIDDEN, "turn tiered storage on or off"},
                         refuses_large = {HARM_DOWNTIME, "make brokers refuse large messages that they take now"},
                         refuses_timestamps = {HARM_DOWNTIME, "make brokers refuse messages for their timestamps"},
                         refuses_clients = {HARM_DOWNTIME,
                                            "stop clients that do not support the resulting message format"},
                         refuses_connections = {HARM_DOWNTIME, "make brokers refuse connections"};

static const struct rule {
    const char *topic_key, *broker_key; /* either may be NULL */
    const struct cost *cost;
    worsens *worsens;
} rules[] = {
    {KEY_RETENTION, "log.retention.ms", &deletes, lowers_limit},
    {NULL, "log.retention.minutes", &deletes, lowers_limit},
    {NULL, "log.retention.hours", &deletes, lowers_limit},
    {KEY_RETENTION_BYTES, KEY_BROKER_RETENTION_BYTES, &deletes, lowers_limit},
    {"local.retention.ms", "log.local.retention.ms", &deletes, lowers_limit},
    {"local.retention.bytes", "log.local.retention.bytes", &deletes, lowers_limit},
    {"cleanup.policy", "log.cleanup.policy", &deletes, adds_cleanup},
    {"delete.retention.ms", "log.cleaner.delete.retention.ms", &deletes, lowers_limit},
    {"min.compaction.lag.ms", "log.cleaner.min.compaction.lag.ms", &deletes, lowers_limit},
    {"max.compaction.lag.ms", "log.cleaner.max.compaction.lag.ms", &deletes, lowers_limit},
    /* Retention then goes by the producer's timestamp, and a message can be expired when it arrives. */
    {"message.timestamp.type", "log.message.timestamp.type", &deletes, trusts_producers_clocks},
    {"unclean.leader.election.enable", "unclean.leader.election.enable", &deletes, turns_on},
    {"flush.messages", "log.flush.interval.messages", &weakens, lifts_known_limit},
    {"flush.ms", "log.flush.interval.ms", &weakens, lifts_known_limit},
    {"remote.storage.enable", NULL, &retiers, switches},
    {"remote.log.copy.disable", NULL, &retiers, switches},
    {"remote.log.delete.on.disable", NULL, &retiers, switches},
    {"confluent.tier.enable", NULL, &retiers, switches},
    {"max.message.bytes", "message.max.bytes", &refuses_large, lowers_limit},
    {"message.timestamp.difference.max.ms", "log.message.timestamp.difference.max.ms", &refuses_timestamps,
     lowers_limit},
    {"message.timestamp.before.max.ms", "log.message.timestamp.before.max.ms", &refuses_timestamps, lowers_limit},
    {"message.timestamp.after.max.ms", "log.message.timestamp.after.max.ms", &refuses_timestamps, lowers_limit},
    {"message.downconversion.enable", "log.message.downconversion.enable", &refuses_clients, turns_off},
    {"message.format.version", "log.message.format.version", &refuses_clients, lowers_version},
    {"compression.type", "compression.type", &refuses_clients, turns_to_zstd},
    {NULL, "max.connections", &refuses_connections, lowers_limit},
    {NULL, "max.connections.per.ip", &refuses_connections, lowers_limit},
    {NULL, "max.connection.creation.rate", &refuses_connections, lowers_limit},
    {NULL, "listener.name.*.max.connections", &refuses_connections, lowers_known_limit},
    {NULL, "listener.name.*.max.connection.creation.rate", &refuses_connections, lowers_known_limit},
};

static const struct rule *rule_for(const struct config_edit *edit)
{
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const char *pattern = entity_topic(edit->entity) ? rules[i].topic_key : rules[i].broker_key;
        if (pattern && fnmatch(pattern, edit->key, 0) == 0)
            return &rules[i];
    }
    return NULL;
}

const char *harm_to_clients(const struct cluster *cluster, const char *key, const char *value)
{
    const struct rule *rule = rule_for(&(struct config_edit){.entity = "topics/any", .key = key});
    for (size_t i = 0; rule && rule->cost->harm == HARM_DOWNTIME && i < cluster->brokers.count; i++) {
        const char *usual = cluster_broker_setting(cluster, cluster->brokers.items[i].id, rule->broker_key);
        if (usual && !text_equal(usual, value) && rule->worsens(usual, value))
            return rule->cost->text;
    }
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

/* NO_BROKER for a topic, or the defaults of all. */
static broker_id broker_of(const struct config_edit *edit)
{
    int64_t id;
    return !entity_topic(edit->entity) && config_value_number(entity_name(edit->entity), &id) ? (broker_id)id
                                                                                              : NO_BROKER;
}

static bool worsens_anywhere(const struct screen *s, const struct rule *rule, const struct config_edit *edit,
                             struct values *worse)
{
    bool of_stopped_broker = broker_of(edit) != NO_BROKER && !cluster_broker(&s->cluster, broker_of(edit));
    if (s->told[rule - rules] && !of_stopped_broker)
        return worsens_on_a_broker(s, rule, edit, worse);
    *worse = values_on(s, rule, edit, NULL, NO_BROKER);
    VEC_EACH (config, &s->cluster.configs) {
        if (entity_topic(config->entity))
            break; /* they sort after the brokers' */
        struct values values = values_on(s, rule, edit, config, NO_BROKER);
        if (is_worse(rule, values)) {
            *worse = values;
            return true;
        }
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
        if (rule && rule->cost == &retiers && is_pending(s, other) && switches(other->before, other->after))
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

static void set_in_copy(struct screen *s, const struct config_edit *edit, const char *value)
{
    config_set(s->arena, cluster_config(&s->cluster, edit->entity), edit->key, value);
}

/* What one broker demands, or would if it led, of one partition. */
struct demand {
    const struct topic *topic;
    const struct partition *partition;
    broker_id broker;
    struct min_isr before, after;
};

struct demands {
    VEC_FIELDS(struct demand);
};

static struct min_isr demanded(const struct screen *s, const struct demand *demand)
{
    return min_isr_of(&s->cluster, s->guard->guards, demand->topic->name, (struct broker_list){&demand->broker, 1},
                      demand->partition->replicas.count);
}

static void add_demands(const struct screen *s, const struct topic *topic, broker_id only, struct demands *demands)
{
    VEC_EACH (partition, &topic->partitions) {
        broker_id leader = partition_leader(&s->cluster, partition); /* it counts even if it is silent */
        VEC_EACH (id, &partition->replicas)
            if (only == NO_BROKER ? leader == NO_BROKER || *id == leader || broker_is_alive(&s->cluster, *id)
                                  : *id == only)
                VEC_PUSH(s->arena, demands, (struct demand){.topic = topic, .partition = partition, .broker = *id});
    }
}

/* Those that `edit` changes. */
static struct demands demands_of(struct screen *s, const struct config_edit *edit)
{
    struct demands demands = {0};
    const char *name = entity_topic(edit->entity);
    if (name && cluster_topic(&s->cluster, name))
        add_demands(s, cluster_topic(&s->cluster, name), NO_BROKER, &demands);
    for (size_t i = 0; !name && i < s->cluster.topics.count; i++)
        add_demands(s, &s->cluster.topics.items[i], broker_of(edit), &demands);
    VEC_EACH (demand, &demands)
        demand->before = demanded(s, demand);
    set_in_copy(s, edit, edit->after);
    VEC_EACH (demand, &demands)
        demand->after = demanded(s, demand);
    set_in_copy(s, edit, edit->before);
    VEC_KEEP_IF(demand, &demands,
                demand->before.least != demand->after.least || demand->before.most != demand->after.most);
    return demands;
}

static struct verdict judge_lower_min_isr(const struct config_edit *edit, const struct demands *demands)
{
    static const char *const surely = "lowers the minimum, so a broker that fails can lose acknowledged messages";
    int64_t before, after;
    if (config_value_number(edit->before, &before) && config_value_number(edit->after, &after) && after < before)
        return verdict_harmful(HARM_DATA_LOSS, surely);
    struct verdict verdict = verdict_safe();
    VEC_EACH (demand, demands) {
        if (demand->after.most < demand->before.least)
            return verdict_harmful(HARM_DATA_LOSS, surely);
        if (demand->after.least < demand->before.most)
            verdict = verdict_unknown(HARM_DATA_LOSS, FACT_MIN_ISR,
                                      "may lower the minimum, since the brokers' own is not known, and a broker that "
                                      "fails can then lose acknowledged messages");
    }
    return verdict;
}

/* A silent leader has not told its minimum, and a replica in sync is about to take over. */
static bool leads_now_or_next(const struct screen *s, const struct demand *demand)
{
    broker_id leader = partition_leader(&s->cluster, demand->partition);
    if (leader == NO_BROKER || broker_is_alive(&s->cluster, leader))
        return demand->broker == leader;
    return demand->broker == leader || replica_is_in_sync(&s->cluster, demand->partition, demand->broker);
}

static struct verdict judge_higher_min_isr(const struct screen *s, const struct demands *demands)
{
    struct verdict worst = verdict_safe();
    struct names stopped = {0};
    const struct partition *named = NULL;
    VEC_EACH (demand, demands) {
        const struct partition *partition = demand->partition;
        if (!leads_now_or_next(s, demand))
            continue;
        size_t in_sync = in_sync_by_then(s, demand->topic, partition);
        size_t listed = partition_count_listed_in_sync(&s->cluster, partition);
        struct isr_change change = {demand->before, demand->after, in_sync > listed ? in_sync : listed,
                                    .in_sync_after = in_sync};
        struct verdict verdict = judge_isr_change(s->arena, &change);
        if (verdict.kind == VERDICT_SAFE || demand->after.most <= demand->before.least)
            continue;
        worst = verdict_worse(worst, verdict);
        if (partition != named)
            VEC_PUSH(s->arena, &stopped, arena_printf(s->arena, "%s-%d", demand->topic->name, partition->id));
        named = partition;
    }
    if (worst.why)
        worst.why =
            arena_printf(s->arena, "can stop producers of %s: %s", names_text(s->arena, &stopped, 5), worst.why);
    return worst;
}

/* Where the brokers' minimum is not known, one edit may do either harm. It then needs both flags. */
static struct verdict judge_min_isr(struct screen *s, const struct config_edit *edit)
{
    struct demands demands = demands_of(s, edit);
    struct verdict lower = judge_lower_min_isr(edit, &demands), higher = judge_higher_min_isr(s, &demands);
    return verdict_permits(higher, s->guard->guards, entity_topic(edit->entity)) ? verdict_worse(lower, higher)
                                                                                 : higher;
}

/* `why` follows "setting it to 5". */
static struct verdict judge_edit(struct screen *s, const struct config_edit *edit)
{
    if (edit_needs_states(edit))
        return judge_min_isr(s, edit);
    const struct rule *rule = rule_for(edit);
    if (!rule)
        return verdict_safe();
    if ((rule->cost == &deletes || rule->cost == &retiers) && tiering_differs(s, edit))
        return verdict_harmful(HARM_FORBIDDEN,
                               "would make brokers reject the config, since tiered storage was turned on "
                               "or off meanwhile; use kafka-configs.sh");
    struct values values;
    if (!worsens_anywhere(s, rule, edit, &values))
        return verdict_safe();
    const char *why = arena_printf(s->arena, "can %s", rule->cost->text);
    if (values.before && values.after)
        return verdict_harmful(rule->cost->harm, why);
    return verdict_unknown(
        rule->cost->harm, FACT_SETTING,
        arena_printf(s->arena, "%s, since ZooKeeper does not show the value in server.properties", why));
}

static void tell(struct screen *s, struct remarks *list, const struct config_edit *edit, const char *text)
{
    VEC_PUSH(s->arena, list, (struct remark){arena_printf(s->arena, "%s of %s", edit->key, edit->entity), text});
}

static bool pass(struct screen *s, const struct config_edit *edit)
{
    if (edit_stays_with_secret(s->edits, edit)) {
        tell(s, &s->result.secrets, edit,
             "not changed, because zkadmin changes no secret and no key that works together with one; use "
             "kafka-configs.sh");
        return false;
    }
    struct verdict verdict = judge_edit(s, edit);
    if (verdict.kind == VERDICT_SAFE)
        return true;
    const char *change =
        edit->after ? arena_printf(s->arena, "setting it to %s", text_shortened(s->arena, edit->after)) : "removing it";
    bool permitted = verdict_permits(verdict, s->guard->guards, entity_topic(edit->entity));
    if (permitted)
        tell(s, &s->result.warnings, edit, arena_printf(s->arena, "%s %s", change, verdict.why));
    else
        tell(
            s, &s->result.refusals, edit,
            arena_printf(s->arena, "not changed, because %s %s", change, verdict_text(s->arena, &s->cluster, verdict)));
    return permitted;
}

/* With a config for each subject, so that edits can be tried on it. */
static struct cluster copy_for_edits(struct arena *arena, const struct cluster *cluster,
                                     const struct config_edits *edits)
{
    struct cluster copy = *cluster;
    copy.configs.items = arena_copy(arena, copy.configs.items, copy.configs.count, sizeof(struct config));
    copy.configs.capacity = 0;
    VEC_EACH (edit, edits)
        if (!cluster_loaded_config(cluster, edit->entity))
            VEC_PUSH(arena, &copy.configs, (struct config){.entity = edit->entity});
    VEC_SORT(&copy.configs, compare_by_name);
    VEC_UNIQUE(&copy.configs, compare_by_name);
    return copy;
}

struct screened_edits screen_edits(struct arena *arena, const struct edit_guard *guard,
                                   const struct config_edits *edits)
{
    struct screen s = {
        .arena = arena, .guard = guard, .edits = edits, .cluster = copy_for_edits(arena, guard->cluster, edits)};
    for (size_t i = 0; i < COUNT_OF(rules) && edits->count > 0; i++)
        s.told[i] = all_brokers_told(guard->cluster, rules[i].broker_key);
    VEC_EACH (edit, edits) {
        struct config_edit screened = *edit;
        bool readable = !cluster_unreadable_config(guard->cluster, edit->entity);
        if (!readable)
            tell(&s, &s.result.refusals, edit, "not changed, because the znode of that config cannot be read");
        if (readable && is_pending(&s, edit) && pass(&s, edit))
            set_in_copy(&s, edit, edit->after);
        else
            screened.after = screened.before;
        VEC_PUSH(arena, &s.result.edits, screened);
    }
    return s.result;
}
