#include "check/kafka_scripts.h"

#include "check/advice.h"
#include "format/znodes/endpoints.h"

#include <string.h>

enum { TOPIC_CONFIGS_BY_BROKER_FROM = RELEASE(2, 5) }; /* and from 3.0 in no other way */

/* How a script reaches the cluster. */
struct route {
    const char *environment, *options; /* before and after its name */
    const char *lacks;                 /* after the command; or "" */
};

const char *zookeeper_word(const struct inspection *in)
{
    return in->checkup->zookeeper ? text_shell_word(in->arena, in->checkup->zookeeper) : "ZOOKEEPER";
}

static struct route route_through_zookeeper(const struct inspection *in)
{
    struct arena *arena = in->arena;
    const struct script_logins *logins = &in->checkup->logins;
    struct route route = {"", arena_printf(arena, "--zookeeper %s", zookeeper_word(in)), ""};
    if (logins->jaas_file)
        route.environment = arena_printf(
            arena, "KAFKA_OPTS=%s ",
            text_shell_word(arena, arena_printf(arena, "-Djava.security.auth.login.config=%s", logins->jaas_file)));
    else if (logins->zookeeper_wants_one)
        route.lacks = ", with a login to ZooKeeper in KAFKA_OPTS";
    return route;
}

/* The newest of those that let us in: in mid-upgrade, the scripts are of its release. NULL if none did. */
static const struct broker_view *broker_to_address(const struct cluster *cluster)
{
    const struct broker_view *newest = NULL;
    for (size_t i = 0; cluster->view && i < cluster->view->brokers.count; i++) {
        const struct broker_view *broker = &cluster->view->brokers.items[i];
        if (broker->answer.status == ANSWER_OK && broker->address && (!newest || broker->release > newest->release))
            newest = broker;
    }
    return newest;
}

/* A listener that needs no login if there is one, unless the operator has a login. */
static struct endpoint registered_listener(const struct inspection *in, bool has_login)
{
    struct endpoint chosen = {0};
    VEC_EACH (broker, &in->cluster->brokers) {
        struct znode node = {.data = broker->stored, .length = broker->stored ? strlen(broker->stored) : 0};
        struct endpoints listeners = all_endpoints(in->arena, broker->id, &node);
        VEC_EACH (listener, &listeners) {
            if ((listener->protocol != PROTOCOL_PLAINTEXT) == has_login)
                return *listener;
            chosen = chosen.host ? chosen : *listener;
        }
    }
    return chosen;
}

static struct route route_through_broker(const struct inspection *in)
{
    struct arena *arena = in->arena;
    const char *login = in->checkup->logins.command_config, *address = "HOST:PORT", *lacks = "";
    const struct broker_view *told = broker_to_address(in->cluster);
    struct endpoint listener = told ? (struct endpoint){0} : registered_listener(in, login != NULL);
    if (told)
        address = told->address;
    else if (listener.host)
        address = arena_printf(arena, strchr(listener.host, ':') ? "[%s]:%d" : "%s:%d", listener.host, listener.port);
    if (text_equal(login, "-") || (!login && listener.protocol != PROTOCOL_PLAINTEXT)) {
        login = "admin.properties";
        lacks = ", with your login to the brokers in admin.properties";
    }
    return (struct route){"",
                          arena_printf(arena, "--bootstrap-server %s%s%s", text_shell_word(arena, address),
                                       login ? " --command-config " : "", login ? text_shell_word(arena, login) : ""),
                          lacks};
}

/* With no word from a broker, the znodes tell: what shows no sign of 2.7 is taken to have scripts from before 3.0. */
static bool takes_topic_configs_by_broker(const struct cluster *cluster)
{
    bool recent = cluster->controller.since_3_4;
    VEC_EACH (broker, &cluster->brokers)
        recent |=
            broker->format >= FORMAT_OF_2_7 || broker_release(cluster, broker->id) >= TOPIC_CONFIGS_BY_BROKER_FROM;
    return recent;
}

static const char *alteration(struct arena *arena, struct route route, const char *entity, const char *setting)
{
    return arena_printf(arena, "%skafka-configs.sh %s --alter --entity-type %s --%s-config %s", route.environment,
                        route.options, entity, strchr(setting, '=') ? "add" : "delete",
                        text_shell_word(arena, setting));
}

const char *suggest_topic_config(const struct inspection *in, const struct names *topics, const char *setting)
{
    struct arena *arena = in->arena;
    struct route route =
        takes_topic_configs_by_broker(in->cluster) ? route_through_broker(in) : route_through_zookeeper(in);
    if (topics->count == 1) {
        const char *entity = arena_printf(arena, "topics --entity-name %s", text_shell_word(arena, topics->items[0]));
        return arena_printf(arena, "`%s`%s", alteration(arena, route, entity, setting), route.lacks);
    }
    struct text words = {0};
    for (size_t i = 0; i < topics->count && i < MOST_TOPICS_IN_COMMAND; i++)
        text_printf(arena, &words, " %s", text_shell_word(arena, topics->items[i]));
    const char *rest = topics->count > MOST_TOPICS_IN_COMMAND
                           ? arena_printf(arena, " (the first %d; check again for the next)", MOST_TOPICS_IN_COMMAND)
                           : "";
    return arena_printf(arena, "`for topic in%s; do %s; done`%s%s", text_string(&words),
                        alteration(arena, route, "topics --entity-name \"$topic\"", setting), rest, route.lacks);
}

const char *suggest_broker_config(const struct inspection *in, broker_id id, const char *setting)
{
    struct route route = route_through_broker(in);
    const char *entity =
        id == NO_BROKER ? "brokers --entity-default" : arena_printf(in->arena, "brokers --entity-name %d", id);
    return arena_printf(in->arena, "`%s`%s", alteration(in->arena, route, entity, setting), route.lacks);
}

const char *suggest_config_of_brokers(const struct inspection *in, struct broker_list brokers, const char *setting)
{
    struct text commands = {0};
    for (size_t i = 0; i < brokers.count && i < MOST_EXAMPLES; i++)
        text_printf(in->arena, &commands, "%s%s", i > 0 ? " and " : "",
                    suggest_broker_config(in, brokers.items[i], setting));
    if (brokers.count > MOST_EXAMPLES)
        text_printf(in->arena, &commands, ", and likewise for the others");
    return text_string(&commands);
}
