#include "kafka/session.h"

#include "base/clock.h"
#include "kafka/login.h"
#include "kafka/requests.h"

#define HINT_ADDRESS "check advertised.listeners on the broker, and where that address leads from this machine"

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
    int64_t sent_ms = clock_steady_ms();
    if (!session_metadata(session, &(struct names){0}, metadata))
        return false;
    session->latency_ms = clock_steady_ms() - sent_ms;
    const char *ours = session->settings->cluster_id, *theirs = metadata->cluster_id;
    return !ours || !theirs || text_equal(ours, theirs) ||
           channel_fail(&session->link.channel, ANSWER_OTHER_CLUSTER, HINT_ADDRESS,
                        "this address leads to another cluster: its id is %.64s, and ZooKeeper has %.64s", theirs,
                        ours);
}

/* No request asks a broker for its id, but it refuses to describe any other's config. Where we may not ask for that,
 * its own list of addresses is the best that is left. */
static bool check_broker_id(struct session *session, const struct metadata *metadata)
{
    struct link *link = &session->link;
    struct arena *arena = link->channel.arena;
    const struct endpoint *wanted = &session->endpoint;
    bool other = false;
    VEC_EACH (broker, &metadata->brokers)
        other |= broker->id != wanted->id && broker->port == wanted->port && text_equal(broker->host, wanted->host);
    if (link->versions.newest[API_DESCRIBE_CONFIGS] >= 0) {
        const char *id = arena_printf(arena, "%d", wanted->id), *keys[] = {"broker.id", NULL};
        struct wire_reader reader;
        struct config_results results;
        if (!exchange(link, request_configs(arena, RESOURCE_BROKER, &(struct names){&id, 1, 1}, keys), &reader))
            return false;
        if (!decode_configs(&reader, &results))
            return exchange_invalid(link, &reader);
        VEC_EACH (result, &results)
            other = result->error == KAFKA_INVALID_REQUEST || (result->error && other);
    }
    return !other || channel_fail(&link->channel, ANSWER_OTHER_CLUSTER, HINT_ADDRESS,
                                  "this address leads to a broker with another id");
}

static bool log_in_if_needed(struct session *session)
{
    int64_t began_ms = clock_steady_ms(), lifetime_ms = 0;
    if (protocol_has_sasl(session->endpoint.protocol) &&
        !log_in(&session->link, &session->settings->sasl, &session->endpoint, &lifetime_ms))
        return false;
    session->renew_at_ms = lifetime_ms > 0 ? began_ms + lifetime_ms / 4 * 3 : 0;
    return true;
}

bool session_prepare(struct session *session)
{
    struct channel *channel = &session->link.channel;
    struct metadata metadata;
    /* A new connection renews a login on every release, and costs little more than doing so on the old one. */
    if (session->renew_at_ms && clock_steady_ms() >= session->renew_at_ms)
        channel_close(channel);
    if (channel->socket >= 0)
        return ping(session, &metadata);
    /* Never a password to a listener that is less protected than the operator asked for. */
    if (session->endpoint.protocol != session->settings->protocol)
        return channel_fail(channel, ANSWER_NO_LISTENER, "choose another listener with --listener",
                            "the listener's protocol is not the security.protocol of --command-config");
    return channel_open(channel, &session->endpoint, session->settings->tls) && learn_versions(session) &&
           log_in_if_needed(session) && ping(session, &metadata) && check_broker_id(session, &metadata);
}
