/* The client library refuses much that people type (no port, [::1], a trailing slash), and accepts some nonsense (port
 * 88718, a chroot after each host). So it is handed only a clean list. */
#include "format/values/values.h"

#include "format/values/scan.h"

#include <arpa/inet.h>

#define SEPARATORS "," TYPED_BLANKS
#define CONNECT_HINT "write it like zk1:2181,zk2:2181/kafka: the hosts first, then any chroot, once"

enum { DEFAULT_PORT = 2181 };

static bool is_ipv6(struct arena *arena, const char *host)
{
    struct in6_addr address;
    return inet_pton(AF_INET6, arena_strndup(arena, host, strcspn(host, "%")), &address) == 1;
}

static bool is_host_name(const char *host)
{
    return *host && !host[strspn(host, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-")];
}

/* Gives the reason why not, or NULL. */
static const char *add_server(struct arena *arena, const char *server, struct text *hosts)
{
    bool bracketed = *server == '[';
    if (!bracketed && strchr(server, ':') != strrchr(server, ':'))
        return "has several colons in one host; an IPv6 address goes in brackets, like [::1]:2181";
    size_t length = strcspn(server + bracketed, bracketed ? "]" : ":");
    const char *host = arena_strndup(arena, server + bracketed, length), *at = server + bracketed + length;
    if (bracketed ? *at++ != ']' || !is_ipv6(arena, host) : !is_host_name(host))
        return "has a host that is neither a name nor an address";
    if (!host[strspn(host, "0123456789")])
        return "has a number where a host belongs";
    int64_t port = DEFAULT_PORT;
    if (*at && (*at++ != ':' || !take_digits(&at, &port) || *at || port < 1 || port > UINT16_MAX))
        return "has a port that is not from 1 to 65535";
    text_printf(arena, hosts, "%s%s:%d", hosts->count ? "," : "", host, (int)port);
    return NULL;
}

static const char *read_hosts(struct arena *arena, const char *list, struct text *hosts)
{
    for (const char *at = list; *(at += strspn(at, SEPARATORS));) {
        size_t length = strcspn(at, SEPARATORS);
        const char *cause = add_server(arena, arena_strndup(arena, at, length), hosts);
        if (cause)
            return cause;
        at += length;
    }
    return hosts->count ? NULL : "names no host";
}

static const char *read_chroot(struct arena *arena, const char *path, struct text *chroot)
{
    if (strchr(path, ','))
        return "has a host after the chroot";
    size_t length = strcspn(path, TYPED_BLANKS);
    const char *word = arena_strndup(arena, path, length);
    if (*skip_blanks(path + length) || !text_equal(text_printable(arena, word), word))
        return "has a blank or a control character in its chroot";
    for (const char *at = word; *(at += strspn(at, "/")); at += length) {
        length = strcspn(at, "/");
        if (length <= 2 && strspn(at, ".") == length)
            return "has . or .. in its chroot";
        text_printf(arena, chroot, "/%.*s", (int)length, at);
    }
    return NULL;
}

bool parse_connect(struct arena *arena, const char *text, struct connection *connection, struct error *err)
{
    size_t hosts_length = strcspn(text, "/");
    const char *list = arena_strndup(arena, text, hosts_length);
    /* Not quoted back, since it may hold a password. */
    if (strchr(list, '@') || (strstr(text, "://") && strchr(text, '@'))) {
        error_fill(err, ERR_INPUT, "a connect string cannot hold a user or a password");
        return error_hint(err, "put credentials in the --config file");
    }
    struct text hosts = {0}, chroot = {0};
    const char *cause = strstr(text, "://") ? "is a URL, not a connect string" : read_hosts(arena, list, &hosts);
    if (!cause)
        cause = read_chroot(arena, text + hosts_length, &chroot);
    if (cause)
        return refuse_value(text, cause, CONNECT_HINT, err);
    connection->hosts = hosts.items;
    connection->chroot = text_string(&chroot);
    return true;
}

bool parse_chroot(struct arena *arena, const char *text, const char **chroot, struct error *err)
{
    struct text path = {0};
    if (read_chroot(arena, text, &path))
        return refuse_value(text, "is not a chroot", "give the path that ends zookeeper.connect, such as /kafka", err);
    *chroot = text_string(&path);
    return true;
}
