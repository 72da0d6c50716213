#include "format/endpoints.h"

#include "format/json_read.h"

#include <strings.h>

enum { HIGHEST_PORT = 65535, LISTENERS_SHOWN = 8 };

static const char *const protocol_names[] = {"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"};

const char *protocol_name(enum security_protocol protocol)
{
    return protocol_names[protocol];
}

bool protocol_from_name(const char *name, enum security_protocol *protocol)
{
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

struct endpoint choose_endpoint(struct arena *arena, broker_id id, const struct znode *node, const char *listener,
                                enum security_protocol protocol)
{
    struct error err = {0};
    struct json_document document = {.arena = arena, .err = &err};
    struct json root = json_parse(&document, node->data, node->length), listed = json_find(root, "endpoints");
    VEC(struct listener) listeners = {0};
    if (json_is_set(listed)) {
        struct json protocols = json_find(root, "listener_security_protocol_map");
        JSON_EACH (item, listed)
            VEC_PUSH(arena, &listeners, read_listener(arena, item, protocols));
    } else {
        const char *name = protocol_name(PROTOCOL_PLAINTEXT), *host = json_as_string(json_get(root, "host"));
        VEC_PUSH(arena, &listeners,
                 (struct listener){name, name, host, (int32_t)json_as_int64(json_get(root, "port"), 1, HIGHEST_PORT)});
    }
    struct endpoint endpoint = {.id = id, .protocol = protocol};
    if (!json_ok(root)) {
        endpoint.why_none = arena_printf(arena, "its znode is unreadable: %s", err.message);
        return endpoint;
    }
    struct names offered = {0};
    VEC_EACH (each, &listeners) {
        bool has_address = *each->host && each->port;
        if (has_address && strcasecmp(each->protocol, protocol_name(protocol)) == 0 &&
            (!listener || strcasecmp(each->name, listener) == 0))
            return (struct endpoint){id, each->host, each->port, .protocol = protocol};
        VEC_PUSH(arena, &offered,
                 !has_address                             ? arena_printf(arena, "%s (no address)", each->name)
                 : text_equal(each->name, each->protocol) ? each->name
                                                          : arena_printf(arena, "%s (%s)", each->name, each->protocol));
    }
    endpoint.why_none = arena_printf(arena, "no %s listener%s%s is registered; there is %s%s", protocol_name(protocol),
                                     listener ? " named " : "", listener ? listener : "",
                                     offered.count ? "only " : "none", names_text(arena, &offered, LISTENERS_SHOWN));
    return endpoint;
}
