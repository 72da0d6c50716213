/* What clients are told: the brokers' metadata, and their addresses. */
#include "base/units.h"
#include "check/advice.h"
#include "format/znodes/endpoints.h"
#include "model/bounds.h"

#include <strings.h>

static const char *stale_text(const struct inspection *in, const struct stale_brokers *stale)
{
    const struct stale_broker *first = stale->items;
    struct suspects others = {0};
    VEC_EACH (broker, stale)
        if (broker != first)
            VEC_PUSH(in->arena, &others, broker->id);
    return arena_printf(in->arena, "broker %d %s%s%s%s", first->id, first->text, others.count ? "; " : "",
                        others.count ? brokers_named(in, suspects_distinct(in, &others)) : "",
                        others.count == 0   ? ""
                        : others.count == 1 ? " differs too"
                                            : " differ too");
}

void find_stale_metadata(struct inspection *in)
{
    const struct stale_brokers *stale = &in->checkup->metadata.stale;
    if (stale->count == 0)
        return;
    const char *stateless = advice_for_no_state(in);
    add_finding(in, stale->count,
                stateless ? stateless
                          : arena_printf(in->arena, "the controller has not told them; replace it with `%s`",
                                         suggest(in, "elect --controller")),
                "for %s, clients have been told what ZooKeeper does not hold: %s",
                duration_text(in->arena, in->cluster->seen_at_ms - stale->items[0].since_ms), stale_text(in, stale));
}

const char *note_on_late_metadata(const struct inspection *in)
{
    const struct stale_brokers *late = &in->checkup->metadata.late;
    if (late->count == 0 || in->checkup->metadata.stale.count > 0)
        return NULL;
    return arena_printf(
        in->arena, "%s. That is critical unless it passes within %s", stale_text(in, late),
        duration_text(in->arena, (late->items[0].since_ms - in->checkup->settled_ms) / 1000 * 1000 + 1000));
}

const char *note_on_compared_topics(const struct inspection *in)
{
    const struct metadata_checkup *metadata = &in->checkup->metadata;
    size_t topics = 0;
    VEC_EACH (topic, &in->cluster->topics)
        topics += !topic->deleting;
    if (metadata->brokers == 0 || metadata->topics >= topics)
        return NULL;
    return arena_printf(in->arena, "the brokers' metadata is compared for the %zu of %zu topics that changed last",
                        metadata->topics, topics);
}

static int compare_by_address(const void *left, const void *right)
{
    const struct endpoint *a = left, *b = right;
    int order = a->port != b->port ? COMPARE(a->port, b->port) : strcasecmp(a->host, b->host);
    return order ? order : COMPARE(a->id, b->id);
}

static bool is_loopback(const char *host)
{
    return strcasecmp(host, "localhost") == 0 || text_starts_with(host, "127.") || text_equal(host, "::1");
}

/* Beside a real address, one on loopback is for tools on the broker's own host, and each host has its own. */
static struct endpoints public_endpoints(const struct inspection *in)
{
    struct endpoints all = {0};
    VEC_EACH (broker, &in->cluster->brokers) {
        struct znode node = {.data = broker->stored, .length = broker->stored ? strlen(broker->stored) : 0};
        struct endpoints own = all_endpoints(in->arena, broker->id, &node);
        bool has_real = false;
        VEC_EACH (endpoint, &own)
            has_real |= !is_loopback(endpoint->host);
        VEC_EACH (endpoint, &own)
            if (!has_real || !is_loopback(endpoint->host))
                VEC_PUSH(in->arena, &all, *endpoint);
    }
    VEC_SORT(&all, compare_by_address);
    VEC_UNIQUE(&all, compare_by_address);
    return all;
}

/* A broker that takes the place of a crashed one under a new id shares its address until the old session ends. */
static bool is_for_this_rule(const struct inspection *in, int64_t since_ms)
{
    return !in->checkup || (since_ms <= in->checkup->settled_ms) == (in->rule->severity == SEVERITY_CRITICAL);
}

void find_shared_addresses(struct inspection *in)
{
    struct endpoints all = public_endpoints(in);
    struct examples shared = {0};
    struct suspects everyone = {0};
    for (size_t next = 0; next < all.count;) {
        const struct endpoint *first = &all.items[next];
        struct suspects sharing = {0};
        int64_t since_ms = 0;
        for (; next < all.count && all.items[next].port == first->port &&
               strcasecmp(all.items[next].host, first->host) == 0;
             next++) {
            VEC_PUSH(in->arena, &sharing, all.items[next].id);
            since_ms = most(since_ms, cluster_broker(in->cluster, all.items[next].id)->registered_ms);
        }
        if (sharing.count < 2 || !is_for_this_rule(in, since_ms))
            continue;
        struct broker_list brokers = suspects_distinct(in, &sharing);
        ADD_EXAMPLE(in, &shared, "%s:%d (%s)", first->host, first->port, brokers_named(in, brokers));
        suspect_each(in, &everyone, brokers);
    }
    if (shared.count > 0)
        add_finding(in, suspects_distinct(in, &everyone).count,
                    "correct advertised.listeners in server.properties of each broker that does not run there, and "
                    "restart them one at a time, by hand: roll would take the wrong host",
                    "several brokers register one address, so what is meant for one goes to another: %s",
                    examples_text(in, &shared));
}
