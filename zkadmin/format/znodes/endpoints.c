#include "format/znodes/endpoints.h"

#include "format/json/read.h"

#include <strings.h>

enum { HIGHEST_PORT = 65535, LISTENERS_SHOWN = 8 };

static const char *const protocol_names[] = {"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"};

const char *protocol_name(enum security_protocol protocol)
{
    return protocol_names[protocol];
}

bool protocol_from_name(const char *name, enum security_protocol *protocol)
{
    if (strcasecmp(name, "PLAINTEXTSASL") == 0) /* as Hortonworks calls it */
        name = protocol_name(PROTOCOL_SASL_PLAINTEXT);
    for (size_t i = 0; i < COUNT_OF(protocol_names); i++)
        if (strcasecmp(name, protocol_names[i]) == 0) {
            *protocol = (enum security_protocol)i;
            return true;
        }
    return false;
}

struct listener {
    const char *name, *protocol, *host;
    int32_t port;
};

struct listeners {
    VEC_FIELDS(struct listener);
};

/* NAME://host:port, with an IPv6 host in brackets. Before 0.10.2 there is no map, and the name is the protocol. */
static struct listener read_listener(struct arena *arena, struct json item, struct json protocols)
{
    const char *text = json_as_string(item), *scheme_end = strstr(text, "://"), *colon = strrchr(text, ':');
    if (!scheme_end || colon == scheme_end) {
        json_fail(item, "an endpoint is not NAME://HOST:PORT");
        return (struct listener){"", "", "", 0};
    }
    struct listener listener = {.name = arena_strndup(arena, text, (size_t)(scheme_end - text))};
    const char *mapped = json_is_set(protocols) ? json_as_string_or_null(json_find(protocols, listener.name)) : NULL;
    listener.protocol = mapped ? mapped : listener.name;
    const char *host = scheme_end + strlen("://");
    size_t brackets = *host == '[' && colon[-1] == ']';
    listener.host = arena_strndup(arena, host + brackets, (size_t)(colon - host) - 2 * brackets);
    char *end;
    long port = strtol(colon + 1, &end, 10);
    listener.port = !*end && port > 0 && port <= HIGHEST_PORT ? (int32_t)port : 0;
    return listener;
}

static bool has_address(const struct listener *listener)
{
    return *listener->host && listener->port;
}

/* The znode does not say which is control.plane.listener.name, and a broker tells only those who have an ACL. */
static bool is_named_for_controller(const struct listener *listener)
{
    return strcasestr(listener->name, "control") != NULL;
}

/* The best first. */
static struct endpoints candidates(struct arena *arena, broker_id id, const struct listeners *listeners,
                                   const char *name)
{
    struct endpoints found = {0};
    enum security_protocol protocol;
    for (int last = 0; last <= 1; last++)
        VEC_EACH (each, listeners)
            if (is_named_for_controller(each) == last && has_address(each) &&
                protocol_from_name(each->protocol, &protocol) && (!name || strcasecmp(each->name, name) == 0))
                VEC_PUSH(arena, &found, (struct endpoint){id, each->host, each->port, protocol, .name = each->name});
    return found;
}

static bool read_listeners(struct arena *arena, const struct znode *node, struct listeners *listeners,
                           struct error *err)
{
    struct json_document document = {.arena = arena, .err = err};
    struct json root = json_parse(&document, node->data, node->length), listed = json_find(root, "endpoints");
    if (json_is_set(listed)) {
        struct json protocols = json_find(root, "listener_security_protocol_map");
        JSON_EACH (item, listed)
            VEC_PUSH(arena, listeners, read_listener(arena, item, protocols));
    } else {
        const char *name = protocol_name(PROTOCOL_PLAINTEXT), *host = json_as_string(json_get(root, "host"));
        VEC_PUSH(arena, listeners,
                 (struct listener){name, name, host, (int32_t)json_as_int64(json_get(root, "port"), 1, HIGHEST_PORT)});
    }
    return json_ok(root);
}

struct endpoints all_endpoints(struct arena *arena, broker_id id, const struct znode *node)
{
    struct listeners listeners = {0};
    return read_listeners(arena, node, &listeners, &(struct error){0}) ? candidates(arena, id, &listeners, NULL)
                                                                       : (struct endpoints){0};
}

struct endpoint choose_endpoint(struct arena *arena, broker_id id, const struct znode *node, const char *listener,
                                enum security_protocol protocol)
{
    struct error err = {0};
    struct listeners listeners = {0};
    struct endpoint endpoint = {.id = id, .protocol = protocol};
    if (!read_listeners(arena, node, &listeners, &err)) {
        endpoint.why_none = arena_printf(arena, "its znode is unreadable: %s", err.message);
        return endpoint;
    }
    struct endpoints found = candidates(arena, id, &listeners, listener);
    VEC_EACH (each, &found) {
        if (each->protocol == protocol && !endpoint.host)
            endpoint = *each;
        else if (each->protocol == protocol && !endpoint.next.host)
            endpoint.next = (struct listener_address){each->host, each->port};
    }
    if (endpoint.host)
        return endpoint;
    if (found.count)
        endpoint = found.items[0];
    struct names offered = {0};
    VEC_EACH (each, &listeners)
        VEC_PUSH(arena, &offered,
                 !has_address(each)                       ? arena_printf(arena, "%s (no address)", each->name)
                 : text_equal(each->name, each->protocol) ? each->name
                                                          : arena_printf(arena, "%s (%s)", each->name, each->protocol));
    endpoint.why_none = arena_printf(arena, "no %s listener%s%s is registered; there is %s%s", protocol_name(protocol),
                                     listener ? " named " : "", listener ? listener : "",
                                     offered.count ? "only " : "none", names_text(arena, &offered, LISTENERS_SHOWN));
    return endpoint;
}
