/* What a migration to KRaft needs of the brokers' releases and settings. */
#include "check/kraft/rules.h"

#include "check/kafka_scripts.h"

#include <strings.h>

enum {
    FIRST_TO_MIGRATE = PROTOCOL_VERSION(3, 6, 0),
    FIRST_WITH_SEVERAL_DISKS = PROTOCOL_VERSION(3, 7, 2),
    LAST_WITH_ZOOKEEPER = PROTOCOL_VERSION(3, 9, 0),
};

#define UPGRADE "upgrade the brokers to Kafka 3.9, then set " KEY_PROTOCOL_VERSION "=3.9 and restart each again"

/* NULL if the broker did not tell it, or it is empty. */
static const char *told(const struct inspection *in, const struct broker *broker, const char *key)
{
    const struct broker_view *view = view_broker(in->cluster->view, broker->id);
    const char *value = view ? config_get(&view->config, key) : NULL;
    return value && *value ? value : NULL;
}

static int protocol_of(const struct inspection *in, const struct broker *broker)
{
    return protocol_version_of(told(in, broker, KEY_PROTOCOL_VERSION));
}

int lowest_protocol(const struct inspection *in)
{
    int lowest = 0;
    VEC_EACH (broker, &in->cluster->brokers)
        if (broker == in->cluster->brokers.items || protocol_of(in, broker) < lowest)
            lowest = protocol_of(in, broker);
    return lowest;
}

static void add_brokers(struct inspection *in, const struct suspects *suspects, const char *what, const char *remedy)
{
    struct broker_list brokers = suspects_distinct(in, suspects);
    if (brokers.count > 0)
        add_finding(in, brokers.count, remedy, "%s %s %s", brokers_named(in, brokers),
                    brokers.count == 1 ? "has" : "have", what);
}

void find_unasked_brokers(struct inspection *in)
{
    const struct cluster_view *view = in->cluster->view;
    struct suspects untold = {0};
    VEC_EACH (broker, &in->cluster->brokers)
        if (protocol_of(in, broker) == 0)
            VEC_PUSH(in->arena, &untold, broker->id);
    if (view && !view_is_complete(in->arena, view, view->parts, &(struct error){0}))
        add_missing_answers(in);
    else if (view)
        add_brokers(in, &untold, "not told a protocol version", "check again; a broker may have started just now");
    else if (untold.count > 0)
        add_finding(in, untold.count, "check the running cluster, with --ask-brokers yes",
                    "the brokers were not asked, so their protocol version, ids, disks and settings are unknown");
}

static bool has_several_disks(const struct inspection *in, const struct broker *broker)
{
    const struct broker_view *view = view_broker(in->cluster->view, broker->id);
    return view && view->dirs.count > 1;
}

/* Where a broker does not tell, its znodes can still prove that it is too old. */
static const char *why_too_old(const struct inspection *in, const struct broker *broker)
{
    const struct controller *controller = &in->cluster->controller;
    const char *text = told(in, broker, KEY_PROTOCOL_VERSION);
    int version = protocol_of(in, broker);
    if (version == 0 && broker->format > 0 && broker->format < FORMAT_OF_2_7)
        return "below 2.7";
    if (version == 0)
        return controller->id == broker->id && !controller->since_3_4 ? "below 3.4" : NULL;
    if (version < FIRST_TO_MIGRATE)
        return text_shortened(in->arena, text);
    if (version < FIRST_WITH_SEVERAL_DISKS && has_several_disks(in, broker))
        return arena_printf(in->arena, "%s, and several log directories need 3.7", text_shortened(in->arena, text));
    return NULL;
}

void find_old_protocols(struct inspection *in)
{
    struct examples old = {0};
    VEC_EACH (broker, &in->cluster->brokers) {
        const char *why = why_too_old(in, broker);
        if (why)
            ADD_EXAMPLE(in, &old, "%d (%s)", broker->id, why);
    }
    add_examples(in, &old, "broker", "with an " KEY_PROTOCOL_VERSION " that is too old to migrate", UPGRADE);
}

void find_dated_protocols(struct inspection *in)
{
    struct suspects dated = {0};
    VEC_EACH (broker, &in->cluster->brokers)
        if (protocol_of(in, broker) > 0 && protocol_of(in, broker) < LAST_WITH_ZOOKEEPER && !why_too_old(in, broker))
            VEC_PUSH(in->arena, &dated, broker->id);
    add_brokers(in, &dated, "an " KEY_PROTOCOL_VERSION " below 3.9, the release that migrates with the fewest faults",
                UPGRADE ". Else format the controllers with --release-version set to the brokers' version");
}

void find_mixed_protocols(struct inspection *in)
{
    if (!in->cluster->view)
        return;
    struct setting_groups groups = setting_groups_of(in->arena, in->cluster->view, KEY_PROTOCOL_VERSION);
    if (groups.count > 1)
        add_finding(in, 1, "give all brokers the highest one before the migration, and do not change it during it",
                    "the brokers disagree on " KEY_PROTOCOL_VERSION ": %s", setting_groups_text(in, &groups));
}

void find_generated_ids(struct inspection *in)
{
    struct suspects generated = {0};
    VEC_EACH (broker, &in->cluster->brokers) {
        int64_t id;
        if (config_value_number(told(in, broker, "broker.id"), &id) && id < 0)
            VEC_PUSH(in->arena, &generated, broker->id);
    }
    add_brokers(in, &generated, "a generated id, and would not start in migration mode",
                "in each one's server.properties, set broker.id to its present id, and "
                "broker.id.generation.enable=false");
}

/* The voters are listed as ID@HOST:PORT, with commas between them. */
void find_taken_controller_ids(struct inspection *in)
{
    struct suspects taken = {0};
    VEC_EACH (broker, &in->cluster->brokers) {
        for (const char *voter = told(in, broker, "controller.quorum.voters"); voter; voter = strchr(voter, ',')) {
            voter += *voter == ',';
            char *end;
            long id = strtol(voter, &end, 10);
            if (end > voter && *end == '@' && id >= 0 && id <= INT32_MAX && cluster_broker(in->cluster, (broker_id)id))
                VEC_PUSH(in->arena, &taken, (broker_id)id);
        }
    }
    add_brokers(in, &taken, "an id that controller.quorum.voters also gives to a controller",
                "give the controllers node ids that no broker has");
}

static const char *inter_broker_listener(const struct inspection *in, const struct broker *broker)
{
    const char *name = told(in, broker, "inter.broker.listener.name");
    return name ? name : told(in, broker, "security.inter.broker.protocol");
}

/* Kafka writes the names of listeners in capitals, however they were typed. */
static struct suspects brokers_without_listener(const struct inspection *in, const char *name)
{
    struct suspects lacking = {0};
    VEC_EACH (listeners, &in->checkup->kraft->listeners) {
        bool has = false;
        VEC_EACH (own, &listeners->names)
            has |= strcasecmp(*own, name) == 0;
        if (!has)
            VEC_PUSH(in->arena, &lacking, listeners->id);
    }
    return lacking;
}

/* The controllers reach all brokers by one name: one that the brokers use among themselves, or else any. */
void find_missing_listeners(struct inspection *in)
{
    const struct kraft_znodes *znodes = in->checkup->kraft;
    struct names candidates = {0};
    VEC_EACH (broker, &in->cluster->brokers)
        if (inter_broker_listener(in, broker))
            VEC_PUSH(in->arena, &candidates, inter_broker_listener(in, broker));
    names_sort_unique(&candidates);
    if (candidates.count == 0 && znodes->listeners.count > 0)
        candidates = znodes->listeners.items[0].names;
    const char *best = NULL;
    struct suspects fewest = {0};
    VEC_EACH (name, &candidates) {
        struct suspects lacking = brokers_without_listener(in, *name);
        if (!best || lacking.count < fewest.count) {
            best = *name;
            fewest = lacking;
        }
    }
    if (best)
        add_brokers(in, &fewest, arena_printf(in->arena, "no listener %s, so no one name reaches all brokers", best),
                    "give all brokers one listener for the traffic between them, and name it in the controllers' "
                    "inter.broker.listener.name");
}

void find_brokers_not_migrating(struct inspection *in)
{
    const struct cluster_view *view = in->cluster->view;
    if (migration_phase_of(in->cluster, in->checkup->kraft, view) != MIGRATION_ENABLING_BROKERS)
        return;
    struct suspects waited_for = {0};
    VEC_EACH (broker, &view->brokers)
        if (broker->config_answer.status == ANSWER_OK && !broker_is_in_migration_mode(broker))
            VEC_PUSH(in->arena, &waited_for, broker->id);
    add_brokers(in, &waited_for, "not been put in migration mode, and nothing begins until all are",
                "set " KEY_MIGRATION_ENABLED "=true, controller.listener.names and the quorum's address there, and "
                "restart them one at a time");
}

static struct suspects brokers_that_set(const struct inspection *in, const char *key)
{
    struct suspects brokers = {0};
    VEC_EACH (broker, &in->cluster->brokers)
        if (told(in, broker, key))
            VEC_PUSH(in->arena, &brokers, broker->id);
    return brokers;
}

void find_control_plane_listeners(struct inspection *in)
{
    struct suspects brokers = brokers_that_set(in, "control.plane.listener.name");
    add_brokers(in, &brokers, "control.plane.listener.name, which KRaft mode does not allow",
                "remove it from each broker when you restart that broker in KRaft mode");
}

void find_zookeeper_authorizers(struct inspection *in)
{
#define STANDARD_AUTHORIZER "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
    static const char remedy[] = "set authorizer.class.name=" STANDARD_AUTHORIZER " on the controllers, and on each "
                                 "broker when you restart it in KRaft mode";
    struct suspects kafkas = {0}, others = {0};
    VEC_EACH (broker, &in->cluster->brokers) {
        const char *name = told(in, broker, "authorizer.class.name");
        if (name && text_starts_with(name, "kafka.security."))
            VEC_PUSH(in->arena, &kafkas, broker->id);
        else if (name && !text_equal(name, STANDARD_AUTHORIZER))
            VEC_PUSH(in->arena, &others, broker->id);
    }
    add_brokers(in, &kafkas, "an authorizer that keeps its ACLs in ZooKeeper", remedy);
    add_brokers(in, &others, "an authorizer that is not Kafka's own", "ask its maker whether it works in KRaft mode");
    if (kafkas.count + others.count == 0 && in->checkup->kraft->has_kafka_acls && in->cluster->brokers.count > 0 &&
        lowest_protocol(in) == 0)
        add_finding(in, 1, remedy,
                    "ZooKeeper holds Kafka ACLs, so the brokers probably have an authorizer that needs it");
}

/* A KRaft controller reads these from its own properties, and the migration copies only dynamic configs. */
struct controller_setting {
    const char *key, *kafkas_default;
};

static struct names unlike_defaults(struct arena *arena, const struct cluster *cluster,
                                    const struct controller_setting *settings, size_t count)
{
    struct names needed = {0};
    for (const struct controller_setting *setting = settings; cluster->view && setting < settings + count; setting++) {
        if (config_get(cluster_config(cluster, ENTITY_BROKER_DEFAULTS), setting->key))
            continue;
        struct setting_groups groups = setting_groups_of(arena, cluster->view, setting->key);
        struct text values = {0};
        VEC_EACH (group, &groups)
            if (groups.count > 1 || strcasecmp(group->value, setting->kafkas_default) != 0)
                text_printf(arena, &values, "%s%s", values.count ? " or " : "", text_shortened(arena, group->value));
        if (values.count > 0)
            VEC_PUSH(arena, &needed, arena_printf(arena, "%s=%s", setting->key, text_string(&values)));
    }
    return needed;
}

void find_controller_settings(struct inspection *in)
{
    static const struct controller_setting settings[] = {{"num.partitions", "1"},
                                                         {"default.replication.factor", "1"},
                                                         {"delete.topic.enable", "true"},
                                                         {"unclean.leader.election.enable", "false"}};
    struct names needed = unlike_defaults(in->arena, in->cluster, settings, COUNT_OF(settings));
    if (needed.count > 0)
        add_finding(in, needed.count,
                    "put the same in each controller's properties before it takes over, or Kafka's defaults apply; "
                    "then add --skip controller-settings",
                    "the brokers have %s, which with KRaft the controllers need too",
                    names_text(in->arena, &needed, needed.count));
}

struct names leader_balancing_settings(struct arena *arena, const struct cluster *cluster)
{
    static const struct controller_setting settings[] = {{"auto.leader.rebalance.enable", "true"},
                                                         {"leader.imbalance.check.interval.seconds", "300"}};
    return unlike_defaults(arena, cluster, settings, COUNT_OF(settings));
}

void find_policies(struct inspection *in)
{
    static const char *const keys[] = {"create.topic.policy.class.name", "alter.config.policy.class.name"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct suspects brokers = brokers_that_set(in, keys[i]);
        add_brokers(in, &brokers, arena_printf(in->arena, "%s, and with KRaft the controllers run the policy", keys[i]),
                    "put its class and this setting on the controllers, or the policy no longer applies");
    }
}

void find_dynamic_listeners(struct inspection *in)
{
    struct suspects brokers = {0};
    VEC_EACH (broker, &in->cluster->brokers)
        if (cluster_dynamic_setting(in->cluster, broker->id, "advertised.listeners"))
            VEC_PUSH(in->arena, &brokers, broker->id);
    add_brokers(in, &brokers, "advertised.listeners in a dynamic config, which KRaft mode does not allow",
                arena_printf(in->arena, "move the value into server.properties, then remove the dynamic one with %s",
                             suggest_config_of_brokers(in, suspects_distinct(in, &brokers), "advertised.listeners")));
}
