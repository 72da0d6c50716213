#include "zk/servers.h"

#include "base/clock.h"
#include "base/units.h"
#include "model/bounds.h"
#include "model/paths.h"
#include "zk/link.h"

enum {
    MOST_LOOKS = 3,       /* a broker that registers between two answers makes them differ once */
    GOODBYE_WAIT_MS = 50, /* else the server keeps the session until it expires */
};

/* Servers that began as copies of each other have the same znodes at first, but never the same sessions. */
static const char *const compared[] = {PATH_BROKERS, PATH_CONTROLLER, PATH_TOPICS};

struct reply {
    struct Stat stats[COUNT_OF(compared)]; /* zero for a missing znode */
};

void zk_greet_servers(struct zk *zk)
{
    struct names hosts = {0};
    for (const char *at = zk->connection.hosts; *at; at += *at == ',') {
        size_t length = strcspn(at, ",");
        VEC_PUSH(zk->arena, &hosts, arena_strndup(zk->arena, at, length));
        at += length;
    }
    names_sort_unique(&hosts);
    zk->visits_began_ms = clock_steady_ms();
    for (size_t i = 0; hosts.count > 1 && i < hosts.count; i++) {
        struct connection alone = zk->connection;
        alone.hosts = hosts.items[i];
        VEC_PUSH(zk->arena, &zk->visits, (struct visit){alone.hosts, session_start(&alone, zk->tls)});
    }
}

static bool is_trying(const struct session *session)
{
    return session_state(session) == SESSION_CONNECTING && session_refusal(session).kind <= REFUSAL_PENDING;
}

static const char *silence_of(struct arena *arena, const struct session *session, int64_t patience_ms)
{
    struct refusal refusal = session_refusal(session);
    if (session_state(session) == SESSION_UNRESOLVED)
        return "its name does not resolve";
    if (refusal.kind > REFUSAL_PENDING)
        return refusal.cause.kind != ERR_NONE ? arena_strdup(arena, refusal.cause.message) : "it refuses the login";
    return arena_printf(arena, "no answer within %s", duration_text(arena, patience_ms));
}

/* The sync brings a follower up to its leader. */
static bool send_questions(struct zk *zk, struct session *session)
{
    bool sent = session_state(session) == SESSION_CONNECTED && session_log_in(session) &&
                session_ask(session, COUNT_OF(compared), ASK_SYNC, "/", false) == ZOK;
    for (size_t i = 0; sent && i < COUNT_OF(compared); i++)
        sent = session_ask(session, i, ASK_STAT, link_path(zk, compared[i]), false) == ZOK;
    return sent;
}

static bool collect_reply(struct session *session, int64_t deadline_ms, struct reply *reply)
{
    const struct answers *answers = session_collect(session, COUNT_OF(compared) + 1, deadline_ms - clock_steady_ms());
    VEC_EACH (answer, answers) {
        if (answer->code != ZOK && answer->code != ZNONODE)
            return false;
        if (answer->number < COUNT_OF(compared))
            reply->stats[answer->number] = answer->stat;
    }
    return answers->count == COUNT_OF(compared) + 1;
}

/* Topics come and go all the time, so their list counts only where no controller tells the servers apart. */
static bool replies_agree(const struct reply *a, const struct reply *b)
{
    for (size_t i = 0; i < COUNT_OF(compared); i++) {
        const struct Stat *x = &a->stats[i], *y = &b->stats[i];
        bool children_count = !text_equal(compared[i], PATH_TOPICS) || a->stats[0].numChildren == 0;
        if (x->czxid != y->czxid || x->ctime != y->ctime || (children_count && x->pzxid != y->pzxid))
            return false;
    }
    return true;
}

static void look(struct zk *zk, struct arena *arena, struct zookeeper_servers *servers, int64_t patience_ms)
{
    struct reply *replies = ARENA_NEW(arena, struct reply, servers->count);
    for (size_t i = 0; i < servers->count; i++)
        if (!servers->items[i].silence && !send_questions(zk, zk->visits.items[i].session))
            servers->items[i].silence = silence_of(arena, zk->visits.items[i].session, patience_ms);
    int64_t deadline_ms = clock_steady_ms() + patience_ms;
    servers->ensembles = 0;
    for (size_t i = 0; i < servers->count; i++) {
        struct zookeeper_server *server = &servers->items[i];
        if (!server->silence && !collect_reply(zk->visits.items[i].session, deadline_ms, &replies[i]))
            server->silence = silence_of(arena, zk->visits.items[i].session, patience_ms);
        if (server->silence)
            continue;
        size_t peer = 0;
        while (peer < i && (servers->items[peer].silence || !replies_agree(&replies[peer], &replies[i])))
            peer++;
        server->ensemble = peer < i ? servers->items[peer].ensemble : servers->ensembles++;
        server->has_kafka = replies[i].stats[0].czxid != 0;
        server->brokers = (size_t)replies[i].stats[0].numChildren;
    }
}

struct zookeeper_servers zk_ask_servers(struct zk *zk, struct arena *arena, int64_t patience_ms)
{
    struct zookeeper_servers servers = {0};
    VEC_EACH (visit, &zk->visits) {
        for (int64_t left;
             is_trying(visit->session) && (left = zk->visits_began_ms + patience_ms - clock_steady_ms()) > 0;)
            sessions_await_event(least(left, WAIT_SLICE_MS));
        VEC_PUSH(arena, &servers, (struct zookeeper_server){.address = arena_strdup(arena, visit->address)});
    }
    for (int looks = 0; looks == 0 || (looks < MOST_LOOKS && servers.ensembles > 1); looks++)
        look(zk, arena, &servers, patience_ms);
    for (size_t i = 0; i < servers.count; i++)
        session_end(zk->visits.items[i].session, servers.items[i].silence ? 0 : GOODBYE_WAIT_MS);
    zk->visits.count = 0;
    return servers;
}
