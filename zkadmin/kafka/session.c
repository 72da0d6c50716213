#include "kafka/session.h"

#include "base/clock.h"
#include "kafka/login.h"
#include "kafka/release.h"
#include "kafka/requests.h"

#include <strings.h>

#define HINT_ADDRESS "check advertised.listeners on the broker, and where that address leads from this machine"
#define KEY_CONTROL_PLANE "control.plane.listener.name"

/* An open connection is not given up before this, nor before several times its last round trip. */
enum { LEAST_PATIENCE_MS = 700, ROUND_TRIPS_OF_PATIENCE = 4 };

static struct endpoint endpoint_in_use(const struct session *session)
{
    const struct endpoint *first = &session->endpoint;
    return session->on_next_listener
               ? (struct endpoint){first->id, first->next.host, first->next.port, .protocol = first->protocol}
               : *first;
}

static bool learn_versions(struct session *session)
{
    struct link *link = &session->link;
    struct channel *channel = &link->channel;
    struct wire_reader reader;
    if (!exchange(link, request_api_versions(channel->arena), &reader)) {
        if (channel->lost)
            channel_fail(channel, ANSWER_UNREACHABLE, "check --command-config, and look in the broker's log",
                         "the broker closed the connection at the first request: it may %sbe older than Kafka 0.10",
                         channel->tls ? "" : "expect TLS, or ");
        return false;
    }
    if (!decode_api_versions(&reader, &link->versions))
        return exchange_invalid(link, &reader);
    if (link->versions.error || link->versions.newest[API_METADATA] < 1) {
        wire_fail(&reader, "it does not offer Metadata, as every broker does");
        return exchange_invalid(link, &reader);
    }
    link->signs.release = release_of(&link->versions);
    return true;
}

bool session_metadata(struct session *session, const struct names *topics, struct metadata *out)
{
    struct link *link = &session->link;
    struct wire_reader reader;
    return exchange(link, request_metadata(link->channel.arena, link->versions.newest[API_METADATA], topics),
                    &reader) &&
           (decode_metadata(&reader, session->endpoint.id, out) || exchange_invalid(link, &reader));
}

static bool ping(struct session *session, struct metadata *metadata)
{
    if (!session_metadata(session, &(struct names){0}, metadata))
        return false;
    session->latency_ms = session->link.latency_ms;
    const char *ours = session->settings->cluster_id, *theirs = metadata->cluster_id;
    return !ours || !theirs || text_equal(ours, theirs) ||
           channel_fail(&session->link.channel, ANSWER_OTHER_CLUSTER, HINT_ADDRESS,
                        "this address leads to another cluster: its id is %.64s, and ZooKeeper has %.64s", theirs,
                        ours);
}

/* No request asks a broker for its id, but it refuses to describe any other's config. Where we may not ask for that,
 * its own list of addresses is the best that is left. */
static bool check_broker_id(struct session *session, const struct metadata *metadata, bool *is_control_plane)
{
    struct link *link = &session->link;
    struct arena *arena = link->channel.arena;
    const struct endpoint wanted = endpoint_in_use(session);
    bool other = false;
    VEC_EACH (broker, &metadata->brokers)
        other |= broker->id != wanted.id && broker->port == wanted.port && text_equal(broker->host, wanted.host);
    if (link->versions.newest[API_DESCRIBE_CONFIGS] >= 0) {
        const char *id = arena_printf(arena, "%d", wanted.id), *keys[] = {KEY_CONTROL_PLANE, NULL};
        struct wire_reader reader;
        struct config_results results;
        if (!exchange(link, request_configs(arena, RESOURCE_BROKER, &(struct names){&id, 1, 1}, keys), &reader))
            return false;
        if (!decode_configs(&reader, &results))
            return exchange_invalid(link, &reader);
        VEC_EACH (result, &results) {
            other = result->error == KAFKA_INVALID_REQUEST || (result->error && other);
            const char *name = config_get(&result->config, KEY_CONTROL_PLANE);
            *is_control_plane = name && wanted.name && strcasecmp(name, wanted.name) == 0;
        }
    }
    return !other || channel_fail(&link->channel, ANSWER_OTHER_CLUSTER, HINT_ADDRESS,
                                  "this address leads to a broker with another id");
}

static bool log_in_if_needed(struct session *session, const struct endpoint *to)
{
    int64_t began_ms = clock_steady_ms(), lifetime_ms = 0;
    if (protocol_has_sasl(to->protocol) &&
        !log_in(&session->link, &session->settings->sasl, session->settings->gate, to->host, &lifetime_ms))
        return false;
    session->renew_at_ms = lifetime_ms > 0 ? began_ms + lifetime_ms / 4 * 3 : 0;
    return true;
}

static bool open_link(struct session *session, const struct endpoint *to)
{
    struct link *link = &session->link;
    link->signs.throttled_until_ms = 0;
    link->signs.release = 0;
    link->channel.tls_failed = false;
    bool ok = channel_open(&link->channel, to, protocol_has_tls(to->protocol) ? session->settings->tls : NULL) &&
              learn_versions(session);
    session->only_greets_tls = link->channel.tls_failed;
    if (!ok && link->channel.failure.status == ANSWER_DENIED)
        link_note_answer(link);
    return ok;
}

static bool connect_to_listener(struct session *session, bool *is_control_plane)
{
    struct endpoint to = endpoint_in_use(session);
    struct metadata metadata;
    return open_link(session, &to) && log_in_if_needed(session, &to) && ping(session, &metadata) &&
           check_broker_id(session, &metadata, is_control_plane);
}

static bool connect_anew(struct session *session)
{
    bool is_control_plane = false;
    if (!connect_to_listener(session, &is_control_plane))
        return false;
    if (!is_control_plane || !session->endpoint.next.host)
        return true;
    /* That listener has one thread, and the controller's requests would wait behind ours. */
    channel_close(&session->link.channel);
    session->on_next_listener = true;
    return connect_to_listener(session, &is_control_plane);
}

/* A broker closes a connection that is idle, or whose login has expired, and a firewall drops one without a word. Then
 * the channel is closed, and this is no failure. */
static bool ping_if_open(struct session *session, int64_t timeout_ms)
{
    struct channel *channel = &session->link.channel;
    /* A new connection renews a login on every release, and costs little more than doing so on the old one. */
    if (session->renew_at_ms && clock_steady_ms() >= session->renew_at_ms)
        channel_close(channel);
    if (channel->socket < 0)
        return true;
    int64_t whole_ms = channel->patience_ms,
            usual_ms = LEAST_PATIENCE_MS + ROUND_TRIPS_OF_PATIENCE * session->latency_ms;
    int64_t short_ms = timeout_ms / 3 > usual_ms ? timeout_ms / 3 : usual_ms;
    channel->patience_ms = short_ms < whole_ms ? short_ms : whole_ms;
    struct metadata metadata;
    bool ok = ping(session, &metadata);
    channel->patience_ms = whole_ms;
    if (ok || !(channel->lost || channel->failure.status == ANSWER_TIMED_OUT))
        return ok;
    channel_close(channel);
    channel->failure = (struct answer){.status = ANSWER_OK};
    channel->lost = false;
    return true;
}

bool session_prepare(struct session *session, int64_t timeout_ms)
{
    struct channel *channel = &session->link.channel;
    /* Never a password to a listener that is less protected than the operator asked for. */
    if (session->endpoint.protocol != session->settings->protocol)
        return channel_fail(channel, ANSWER_NO_LISTENER, "choose another listener with --listener",
                            "the listener's protocol is not the security.protocol of --command-config");
    return ping_if_open(session, timeout_ms) && (channel->socket >= 0 || connect_anew(session));
}

static bool greet_tls(struct session *session)
{
    struct endpoint to = endpoint_in_use(session);
    if (!channel_greet_tls(&session->link.channel, &to))
        return false;
    link_note_answer(&session->link);
    return true;
}

/* A broker answers ApiVersions before the login, but only once on each connection. */
static bool greet_sasl(struct session *session)
{
    struct endpoint to = endpoint_in_use(session);
    bool ok = open_link(session, &to);
    channel_close(&session->link.channel);
    return ok;
}

bool session_probe(struct session *session, int64_t timeout_ms, bool misled)
{
    struct channel *channel = &session->link.channel;
    enum security_protocol protocol = session->endpoint.protocol;
    if (!ping_if_open(session, timeout_ms))
        return false;
    if (channel->socket >= 0)
        return true;
    if (misled && protocol_has_sasl(protocol))
        return channel_fail(channel, ANSWER_OTHER_CLUSTER, HINT_ADDRESS, "this address leads to another broker");
    if (!protocol_has_tls(protocol) || (protocol == session->settings->protocol && !session->only_greets_tls)) {
        bool ok = protocol_has_sasl(protocol) ? greet_sasl(session) : connect_anew(session);
        if (ok || !session->only_greets_tls)
            return ok;
        channel_close(channel);
    }
    return greet_tls(session);
}
