/* One ZooKeeper session: all that is shared with the client library's threads. Requests go in, and answers come out
 * in the same order. Nothing here waits longer than it is told to. */
#pragma once
#include "model/znode.h"
#include "zk/secure.h"

struct session;

enum session_state {
    SESSION_CONNECTING,
    SESSION_CONNECTED,
    SESSION_EXPIRED,
    SESSION_REJECTED,   /* for its credentials */
    SESSION_UNRESOLVED, /* no host has an address */
};

struct session *session_start(const struct connection *connection, SSL_CTX *tls); /* `tls` may be NULL */
/* Waits that long for the server to drop the session's ephemerals; the rest happens in the background. */
void session_end(struct session *session, int64_t wait_ms);

enum session_state session_state(const struct session *session);
/* Why it is not connected, if TLS or a login is to blame. A wrong password is final, and its cause is empty. */
struct refusal session_refusal(const struct session *session);
/* Waits until any session has an event that was not waited for yet. */
void sessions_await_event(int64_t ms);
/* Whether a watch fired or the state changed since the last call. */
bool session_take_change(struct session *session);
/* Adds the paths whose watches fired since the last call. False if the connection changed, so that some may be lost. */
bool session_take_fired(struct session *session, struct arena *arena, struct names *paths);

/* The rest needs a session that has been connected. */

/* Never 0, and another whenever the connection changes, also in another session. */
uint64_t session_connection_number(const struct session *session);
int64_t session_timeout_ms(const struct session *session); /* as the server granted it */
bool session_log_in(struct session *session);              /* with the digest, if any; false if it is disconnected */

enum question { ASK_STAT, ASK_DATA, ASK_CHILDREN, ASK_ACL, ASK_SYNC };

struct answer {
    uint64_t number; /* as given with the request */
    int code;
    struct Stat stat;
    const char *data; /* NULL for null data */
    size_t length;
    struct names children;
    struct acl acl;
    size_t failed_op; /* of a transaction; SIZE_MAX if none is to blame */
};

struct answers {
    VEC_FIELDS(struct answer);
};

/* ZOK promises an answer; after any other code nothing was sent. A malformed path is answered with ZNONODE. */
int session_ask(struct session *session, uint64_t number, enum question question, const char *path, bool watch);
/* A multi-read. The request, and the answer's data, are the bytes that follow the header. */
int session_ask_many(struct session *session, uint64_t number, const char *request, size_t length);
int session_submit(struct session *session, uint64_t number, const zoo_op_t *ops, size_t count);
/* Waits for `wanted` answers, then gives what there is. They last until the next call. */
const struct answers *session_collect(struct session *session, size_t wanted, int64_t ms);
