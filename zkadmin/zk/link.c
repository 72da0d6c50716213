#include "zk/link.h"

#include "base/clock.h"
#include "base/units.h"

#include <string.h>

enum {
    MOST_RIVALS = 9,              /* sessions that try at once: no ensemble has more voters */
    LONGEST_HEAD_START_MS = 1000, /* a server that works has answered by then, also far away and with a login */
    LONGEST_GRACE_MS = 2000,      /* for our session to come back, once another has found a server */
};

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t time_left(const struct zk *zk)
{
    return zk->connection.timeout_ms - zk->silent_ms;
}

static void count_silence(struct zk *zk, int64_t since_ms)
{
    zk->silent_ms += smaller(clock_steady_ms() - since_ms, 5 * WAIT_SLICE_MS);
}

static void await_event(struct zk *zk)
{
    int64_t since_ms = clock_steady_ms();
    sessions_await_event(smaller(time_left(zk), WAIT_SLICE_MS));
    count_silence(zk, since_ms);
}

static bool give_up(struct zk *zk, struct error *err)
{
    const struct connection *to = &zk->connection;
    /* Whoever tries again is clearing up on the way out, and shall not wait as long once more. */
    zk->silent_ms = to->timeout_ms - to->timeout_ms / 4;
    zk->in_step = false;
    error_set(err, ERR_UNREACHABLE, "no answer from ZooKeeper at %s within %s", to->hosts,
              duration_text(zk->arena, to->timeout_ms));
    err->may_pass = true;
    if (connection_has_tls(to))
        return error_hint(err, "check the address, that it is the TLS port, and the certificates on both sides");
    return error_hint(err, "check the address, that ZooKeeper runs and has a quorum, and that the port is not for TLS; "
                           "or raise --timeout");
}

static bool rejected(const struct zk *zk, struct error *err)
{
    error_set(err, ERR_UNREACHABLE, "ZooKeeper at %s denied access: authentication failed", zk->connection.hosts);
    if (!zk->connection.sasl.mechanism && !zk->connection.digest)
        return error_hint(err, "it demands a login: name the JAAS file of the brokers as jaas-file in a --config file");
    return error_hint(err, "check the credentials in the --config file, and that the server takes their kind");
}

static bool unresolved(const struct zk *zk, struct error *err)
{
    error_set(err, ERR_UNREACHABLE, "cannot reach ZooKeeper at %s: no host name resolves", zk->connection.hosts);
    err->may_pass = true;
    return error_hint(err, "check the spelling of the address");
}

static void forget_session(struct zk *zk)
{
    if (zk->session)
        session_end(zk->session, 0);
    zk->session = NULL;
    watches_free(&zk->watches);
}

static size_t count_hosts(const char *hosts)
{
    size_t count = 1;
    for (; (hosts = strchr(hosts, ',')); hosts++)
        count++;
    return count;
}

/* A session that knows all hosts, and tries the one at `first` first. */
static struct session *start_at(const struct zk *zk, size_t first)
{
    struct arena *scratch = arena_new();
    struct connection rotated = zk->connection;
    const char *from = rotated.hosts;
    for (size_t i = 0; i < first; i++)
        from = strchr(from, ',') + 1;
    if (first > 0)
        rotated.hosts = arena_printf(scratch, "%s,%.*s", from, (int)(from - rotated.hosts - 1), rotated.hosts);
    struct session *session = session_start(&rotated, zk->tls);
    arena_free(scratch);
    return session;
}

/* The library stays with a frozen host for two thirds of the session timeout, and retries for ever on a server that
 * lost its data. So new sessions join in one by one, each starting at another host, and the first to connect wins.
 * The session that we have gets a head start and a grace, since our ephemerals hang on it. */
struct race {
    struct session *rivals[MOST_RIVALS];
    size_t started, most;
    int64_t head_start_ms, next_start_ms, grace_ends_ms; /* the times count as zk->silent_ms does */
    struct refusal gravest;
};

static struct session **rival_in_state(struct race *race, enum session_state state)
{
    for (size_t i = 0; i < race->started; i++)
        if (session_state(race->rivals[i]) == state)
            return &race->rivals[i];
    return NULL;
}

static bool take_winner(struct zk *zk, struct race *race)
{
    struct session **winner = rival_in_state(race, SESSION_CONNECTED);
    if (!winner)
        return false;
    if (!race->grace_ends_ms)
        race->grace_ends_ms = zk->silent_ms + smaller(time_left(zk) / 2, LONGEST_GRACE_MS);
    if (zk->session && zk->silent_ms < race->grace_ends_ms)
        return false;
    forget_session(zk);
    zk->session = *winner;
    zk->renewed = true;
    *winner = race->rivals[--race->started];
    return true;
}

/* Keeps the gravest, and says whether this session was refused. */
static bool note_refusal(struct race *race, const struct session *session)
{
    struct refusal refusal = session_refusal(session);
    if (refusal.kind > race->gravest.kind)
        race->gravest = refusal;
    return refusal.kind > REFUSAL_PENDING;
}

static bool every_rival_was_refused(struct race *race)
{
    size_t refused = 0;
    for (size_t i = 0; i < race->started; i++)
        refused += note_refusal(race, race->rivals[i]);
    return refused == race->started;
}

static bool explain_refusal(struct zk *zk, const struct refusal *refusal, struct error *err)
{
    zk->login_refused = refusal->kind != REFUSAL_TLS;
    if (refusal->cause.kind == ERR_NONE)
        return rejected(zk, err);
    *err = refusal->cause;
    return false;
}

static bool run_race(struct zk *zk, struct race *race, struct error *err)
{
    for (;; await_event(zk)) {
        enum session_state state = zk->session ? session_state(zk->session) : SESSION_EXPIRED;
        if (state == SESSION_CONNECTED)
            return true;
        if (zk->session)
            note_refusal(race, zk->session);
        if (state != SESSION_CONNECTING)
            forget_session(zk);
        if (take_winner(zk, race))
            return true;
        /* One server with a wrong certificate or principal must not keep us from the others. */
        bool all_refused = every_rival_was_refused(race);
        if (race->gravest.kind == REFUSAL_FINAL || (all_refused && race->started == race->most))
            return explain_refusal(zk, &race->gravest, err);
        if (!zk->session && rival_in_state(race, SESSION_UNRESOLVED))
            return unresolved(zk, err);
        if (time_left(zk) <= 0) {
            give_up(zk, err);
            return race->gravest.kind != REFUSAL_NONE && explain_refusal(zk, &race->gravest, err);
        }
        bool nobody_tries = !zk->session && all_refused;
        if (race->started < race->most && !race->grace_ends_ms &&
            (nobody_tries || zk->silent_ms >= race->next_start_ms)) {
            race->rivals[race->started] = start_at(zk, race->started);
            race->started++;
            race->next_start_ms = zk->silent_ms + race->head_start_ms;
        }
    }
}

static bool connect_somewhere(struct zk *zk, struct error *err)
{
    struct race race = {.most = (size_t)smaller((int64_t)count_hosts(zk->connection.hosts), MOST_RIVALS)};
    race.head_start_ms = smaller(time_left(zk) / (int64_t)(race.most + 2), LONGEST_HEAD_START_MS);
    race.next_start_ms = zk->silent_ms + race.head_start_ms;
    bool connected = run_race(zk, &race, err);
    for (size_t i = 0; i < race.started; i++)
        session_end(race.rivals[i], 0);
    return connected;
}

static int sync_with_leader(struct zk *zk)
{
    if (!session_log_in(zk->session))
        return ZCONNECTIONLOSS;
    uint64_t number = zk->next_number++;
    int code = session_ask(zk->session, number, ASK_SYNC, "/", false);
    return code == ZOK ? link_await(zk, number, &(size_t){0}) : code;
}

bool link_ready(struct zk *zk, struct error *err)
{
    while (!zk->in_step || session_state(zk->session) != SESSION_CONNECTED) {
        zk->in_step = false;
        if (!watches_can_be_set_again(&zk->watches))
            forget_session(zk);
        if (time_left(zk) <= 0)
            return give_up(zk, err);
        if (!connect_somewhere(zk, err))
            return false;
        int code = sync_with_leader(zk);
        if (code != ZOK && !link_was_lost(zk, code))
            return link_refused(zk, code, "/", err);
        zk->in_step = code == ZOK;
    }
    return true;
}

const struct answers *link_collect(struct zk *zk, size_t wanted, struct error *err)
{
    if (time_left(zk) <= 0) {
        give_up(zk, err);
        return NULL;
    }
    int64_t since_ms = clock_steady_ms();
    const struct answers *answers = session_collect(zk->session, wanted, smaller(time_left(zk), WAIT_SLICE_MS));
    count_silence(zk, since_ms);
    return answers;
}

int link_await(struct zk *zk, uint64_t number, size_t *failed_op)
{
    while (time_left(zk) > 0) {
        const struct answers *answers = link_collect(zk, 1, &(struct error){0});
        VEC_EACH (answer, answers) {
            if (answer->number == number) {
                *failed_op = answer->failed_op;
                return answer->code;
            }
        }
    }
    return ZOPERATIONTIMEOUT;
}

bool link_was_lost(struct zk *zk, int code)
{
    enum { THROTTLED = -127 }; /* older headers lack it */
    static const int losses[] = {ZCONNECTIONLOSS, ZOPERATIONTIMEOUT,     ZSESSIONEXPIRED,
                                 ZSESSIONMOVED,   ZINVALIDSTATE,         ZCLOSING,
                                 ZSYSTEMERROR,    ZRUNTIMEINCONSISTENCY, THROTTLED};
    for (size_t i = 0; i < COUNT_OF(losses); i++) {
        if (code == losses[i]) {
            zk->in_step = false;
            await_event(zk); /* so that no retry spins, and each uses up some of the timeout */
            return true;
        }
    }
    return false;
}

bool link_refused(const struct zk *zk, int code, const char *path, struct error *err)
{
    enum { NEEDS_AUTHENTICATION = -124 }; /* older headers lack it */
    if (code == ZAUTHFAILED || code == NEEDS_AUTHENTICATION)
        return rejected(zk, err);
    error_set(err, ERR_REFUSED, "%s: ZooKeeper refused the request: %s", path, zerror(code));
    return error_hint(err, "ZooKeeper's log may say why");
}

const char *link_path(struct zk *zk, const char *path)
{
    const char *chroot = zk->connection.chroot;
    if (!*chroot)
        return path;
    zk->path.count = 0;
    text_append(zk->arena, &zk->path, chroot, strlen(chroot));
    if (!text_equal(path, "/"))
        text_append(zk->arena, &zk->path, path, strlen(path));
    return zk->path.items;
}
