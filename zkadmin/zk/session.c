#include "zk/session.h"

#include "auth/sasl.h"
#include "base/clock.h"
#include "base/thread.h"
#include "zk/features.h"
#include "zk/handle.h"

#include <string.h>

#ifdef ADDRESS_SANITIZER
#include <sanitizer/lsan_interface.h>
#else
#define __lsan_disable() // NOLINT(bugprone-reserved-identifier)
#define __lsan_enable()  // NOLINT(bugprone-reserved-identifier)
#endif

struct tray {
    struct arena *arena;
    struct answers answers;
};

/* Opening a handle blocks on name servers, and closing one on a frozen ZooKeeper. So each session has a keeper thread
 * that does both, and that the caller can walk away from. Whichever of the two lets go last frees the session. */
struct session {
    struct arena *arena; /* the keeper's, once it runs */
    struct connection connection;
    struct secure *secure;
    bool logged_in;
    struct tray collected;

    /* Under `lock`. */
    zhandle_t *handle;
    enum session_state state;
    uint64_t connection_number;
    bool changed, ending, reconnected;
    struct arena *fired_arena;
    struct names fired;
    int owners;
    struct tray incoming;
    size_t wanted;
};

/* Goes with a request, and comes back with its answer even if the caller has long given up. */
struct ticket {
    struct session *session;
    uint64_t number;
    bool malformed_path;
    size_t op_count;
    zoo_op_result_t results[];
};

/* One lock for all sessions, so that the caller can wait for the first of several. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t caller_wakes, keepers_wake = PTHREAD_COND_INITIALIZER;
static bool event_pending;
static uint64_t connection_changes;

static void set_up_waiting(void)
{
    steady_condition_init(&caller_wakes);
}

/* With the lock held. False once the time has come. */
static bool sleep_until(int64_t steady_ms)
{
    return steady_condition_wait(&caller_wakes, &lock, steady_ms);
}

static void announce(struct session *session)
{
    session->changed = event_pending = true;
    pthread_cond_signal(&caller_wakes);
}

static enum session_state state_of(int library_state)
{
    if (library_state == ZOO_CONNECTED_STATE)
        return SESSION_CONNECTED;
    if (library_state == ZOO_EXPIRED_SESSION_STATE)
        return SESSION_EXPIRED;
    return library_state == ZOO_AUTH_FAILED_STATE ? SESSION_REJECTED : SESSION_CONNECTING;
}

static void on_event(zhandle_t *handle, int type, int state, const char *path, void *context)
{
    (void)handle;
    struct session *session = context;
    if (type == ZOO_SESSION_EVENT && state == ZOO_CONNECTED_STATE)
        secure_note_connected(session->secure);
    pthread_mutex_lock(&lock);
    if (type == ZOO_SESSION_EVENT) {
        session->state = state_of(state);
        session->connection_number = ++connection_changes;
        session->reconnected = true;
    } else {
        VEC_PUSH(session->fired_arena, &session->fired, arena_strdup(session->fired_arena, path));
    }
    announce(session);
    pthread_mutex_unlock(&lock);
}

static void let_go(struct session *session)
{
    pthread_mutex_lock(&lock);
    if (--session->owners == 0) {
        secure_free(session->secure);
        arena_free(session->fired_arena);
        arena_free(session->incoming.arena);
        arena_free(session->collected.arena);
        arena_free(session->arena);
    }
    pthread_cond_signal(&caller_wakes);
    pthread_mutex_unlock(&lock);
}

static void *keep(void *argument)
{
    struct session *session = argument;
    zhandle_t *handle = handle_new(session->arena, &session->connection, session->secure, on_event, session);
    pthread_mutex_lock(&lock);
    session->handle = handle;
    if (!handle)
        session->state = SESSION_UNRESOLVED;
    announce(session);
    while (!session->ending)
        pthread_cond_wait(&keepers_wake, &lock);
    pthread_mutex_unlock(&lock);
    if (handle)
        zookeeper_close(handle);
    let_go(session);
    return NULL;
}

static struct connection copy_connection(struct arena *arena, const struct connection *from)
{
    const struct pem_files *files = &from->tls.files;
    return (struct connection){
        .hosts = arena_strdup(arena, from->hosts),
        .timeout_ms = from->timeout_ms,
        .digest = arena_strdup(arena, from->digest),
        .sasl = login_copy(arena, from->sasl),
        .tls.files = {arena_strdup(arena, files->ca), arena_strdup(arena, files->certificate),
                      arena_strdup(arena, files->key), arena_strdup(arena, files->key_password)},
    };
}

struct session *session_start(const struct connection *connection, SSL_CTX *tls)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_waiting);
    struct arena *arena = arena_new();
    struct session *session = ARENA_NEW(arena, struct session, 1);
    *session = (struct session){.arena = arena,
                                .connection = copy_connection(arena, connection),
                                .secure = secure_new(connection, tls),
                                .collected.arena = arena_new(),
                                .incoming.arena = arena_new(),
                                .fired_arena = arena_new(),
                                .owners = 2};
    if (!thread_start(keep, session))
        out_of_memory();
    return session;
}

void session_end(struct session *session, int64_t wait_ms)
{
    int64_t until = clock_steady_ms() + wait_ms;
    pthread_mutex_lock(&lock);
    session->ending = true;
    pthread_cond_broadcast(&keepers_wake);
    while (session->owners > 1 && sleep_until(until))
        continue;
    pthread_mutex_unlock(&lock);
    let_go(session);
}

enum session_state session_state(const struct session *session)
{
    pthread_mutex_lock(&lock);
    /* The first event can come before the keeper has the handle. */
    enum session_state state =
        session->state == SESSION_CONNECTED && !session->handle ? SESSION_CONNECTING : session->state;
    /* A failed SASL login ends the library's work without an event. */
    if (session->handle && zoo_state(session->handle) == ZOO_AUTH_FAILED_STATE)
        state = SESSION_REJECTED;
    pthread_mutex_unlock(&lock);
    return state;
}

struct refusal session_refusal(const struct session *session)
{
    bool rejected = session_state(session) == SESSION_REJECTED;
    struct refusal refusal = secure_refusal(session->secure, rejected);
    if (rejected && refusal.kind <= REFUSAL_TLS)
        refusal = (struct refusal){.kind = REFUSAL_FINAL};
    return refusal;
}

void sessions_await_event(int64_t ms)
{
    int64_t until = clock_steady_ms() + ms;
    pthread_mutex_lock(&lock);
    while (!event_pending && sleep_until(until))
        continue;
    event_pending = false;
    pthread_mutex_unlock(&lock);
}

bool session_take_change(struct session *session)
{
    pthread_mutex_lock(&lock);
    bool changed = session->changed;
    session->changed = false;
    pthread_mutex_unlock(&lock);
    return changed;
}

bool session_take_fired(struct session *session, struct arena *arena, struct names *paths)
{
    pthread_mutex_lock(&lock);
    VEC_EACH (path, &session->fired)
        VEC_PUSH(arena, paths, arena_strdup(arena, *path));
    bool complete = !session->reconnected && session->state == SESSION_CONNECTED;
    arena_reset(session->fired_arena);
    session->fired = (struct names){0};
    session->reconnected = false;
    pthread_mutex_unlock(&lock);
    return complete;
}

uint64_t session_connection_number(const struct session *session)
{
    pthread_mutex_lock(&lock);
    uint64_t number = session->connection_number;
    pthread_mutex_unlock(&lock);
    return number;
}

int64_t session_timeout_ms(const struct session *session)
{
    return zoo_recv_timeout(session->handle);
}

bool session_log_in(struct session *session)
{
    /* Once is enough: the library repeats it whenever it reconnects. */
    const char *digest = session->connection.digest;
    if (digest && !session->logged_in)
        session->logged_in = zoo_add_auth(session->handle, "digest", digest, (int)strlen(digest), NULL, NULL) == ZOK;
    return !digest || session->logged_in;
}

/* Takes the lock, which finish_answer gives back. */
static struct answer *begin_answer(const struct ticket *ticket, int code, const struct Stat *stat)
{
    pthread_mutex_lock(&lock);
    struct tray *tray = &ticket->session->incoming;
    struct answer answer = {.number = ticket->number, .code = code, .failed_op = SIZE_MAX};
    if (code == ZOK && stat)
        answer.stat = *stat;
    VEC_PUSH(tray->arena, &tray->answers, answer);
    return &tray->answers.items[tray->answers.count - 1];
}

static void finish_answer(const struct ticket *ticket)
{
    if (ticket->session->incoming.answers.count == ticket->session->wanted)
        pthread_cond_signal(&caller_wakes);
    pthread_mutex_unlock(&lock);
    free((void *)ticket);
}

static struct arena *arena_of(const struct ticket *ticket)
{
    return ticket->session->incoming.arena;
}

static void on_stat(int code, const struct Stat *stat, const void *context)
{
    const struct ticket *ticket = context;
    begin_answer(ticket, ticket->malformed_path && (code == ZOK || code == ZNOAUTH) ? ZNONODE : code, stat);
    finish_answer(ticket);
}

static void on_data(int code, const char *data, int length, const struct Stat *stat, const void *ticket)
{
    struct answer *answer = begin_answer(ticket, code, stat);
    if (code == ZOK && length >= 0) {
        answer->length = (size_t)length;
        answer->data = arena_strndup(arena_of(ticket), data, answer->length);
    }
    finish_answer(ticket);
}

static void on_children(int code, const struct String_vector *names, const struct Stat *stat, const void *ticket)
{
    struct answer *answer = begin_answer(ticket, code, stat);
    for (int i = 0; code == ZOK && i < names->count; i++)
        VEC_PUSH(arena_of(ticket), &answer->children, arena_strdup(arena_of(ticket), names->data[i]));
    finish_answer(ticket);
}

static void on_acl(int code, struct ACL_vector *acl, struct Stat *stat, const void *ticket)
{
    struct answer *answer = begin_answer(ticket, code, stat);
    struct arena *arena = arena_of(ticket);
    for (int i = 0; code == ZOK && i < acl->count; i++) {
        const struct ACL *entry = &acl->data[i];
        VEC_PUSH(
            arena, &answer->acl,
            (struct acl_entry){arena_strdup(arena, entry->id.scheme), arena_strdup(arena, entry->id.id), entry->perms});
    }
    finish_answer(ticket);
}

static void on_sync(int code, const char *path, const void *ticket)
{
    (void)path;
    begin_answer(ticket, code, NULL);
    finish_answer(ticket);
}

static void on_transaction(int code, const void *context)
{
    const struct ticket *ticket = context;
    struct answer *answer = begin_answer(ticket, code, NULL);
    for (size_t i = 0; code != ZOK && i < ticket->op_count && answer->failed_op == SIZE_MAX; i++)
        if (ticket->results[i].err == code)
            answer->failed_op = i;
    finish_answer(ticket);
}

static struct ticket *new_ticket(struct session *session, uint64_t number, size_t op_count)
{
    struct ticket *ticket = calloc(1, sizeof *ticket + op_count * sizeof *ticket->results);
    if (!ticket)
        out_of_memory();
    *ticket = (struct ticket){.session = session, .number = number, .op_count = op_count};
    return ticket;
}

static int send_question(zhandle_t *handle, enum question question, const char *path, bool watch, struct ticket *ticket)
{
    switch (question) {
    case ASK_STAT:
        return zoo_aexists(handle, path, watch, on_stat, ticket);
    case ASK_DATA:
        return zoo_aget(handle, path, watch, on_data, ticket);
    case ASK_CHILDREN:
        return zoo_aget_children2(handle, path, watch, on_children, ticket);
    case ASK_ACL:
        return zoo_aget_acl(handle, path, on_acl, ticket);
    case ASK_SYNC:
        break;
    }
    return zoo_async(handle, path, on_sync, ticket);
}

int session_ask(struct session *session, uint64_t number, enum question question, const char *path, bool watch)
{
    struct ticket *ticket = new_ticket(session, number, 0);
    int code = send_question(session->handle, question, path, watch, ticket);
    if (code == ZBADARGUMENTS) {
        /* A stand-in request keeps its place in the order of answers. */
        ticket->malformed_path = true;
        code = send_question(session->handle, ASK_STAT, "/", false, ticket);
    }
    if (code != ZOK)
        free(ticket);
    return code; // NOLINT(clang-analyzer-unix.Malloc): the answer frees the ticket
}

#ifdef ZOO_MULTI_READ_OP
const bool zk_has_multi_read = true;
#else
const bool zk_has_multi_read = false;
#define zoo_amulti_read(handle, request, length, completion, ticket) ((void)(request), (void)(length), ZUNIMPLEMENTED)
#endif

int session_ask_many(struct session *session, uint64_t number, const char *request, size_t length)
{
    struct ticket *ticket = new_ticket(session, number, 0);
    int code = zoo_amulti_read(session->handle, request, (int)length, on_data, ticket);
    if (code != ZOK)
        free(ticket);
    return code; // NOLINT(clang-analyzer-unix.Malloc): the answer frees the ticket
}

int session_submit(struct session *session, uint64_t number, const zoo_op_t *ops, size_t count)
{
    struct ticket *ticket = new_ticket(session, number, count);
    __lsan_disable(); /* the library leaks what it allocates here if the connection is lost */
    int code = zoo_amulti(session->handle, (int)count, ops, ticket->results, on_transaction, ticket);
    __lsan_enable();
    if (code != ZOK)
        free(ticket);
    return code; // NOLINT(clang-analyzer-unix.Malloc): the answer frees the ticket
}

const struct answers *session_collect(struct session *session, size_t wanted, int64_t ms)
{
    int64_t until = clock_steady_ms() + ms;
    struct tray empty = {.arena = session->collected.arena};
    arena_reset(empty.arena);
    pthread_mutex_lock(&lock);
    session->wanted = wanted;
    while (session->incoming.answers.count < wanted && sleep_until(until))
        continue;
    session->collected = session->incoming;
    session->incoming = empty;
    pthread_mutex_unlock(&lock);
    return &session->collected.answers;
}
