/* TLS and SASL for one session, through the hooks that our patches add to the client library. The library calls them
 * on its own thread for each server that it tries, and does not tell why one failed. So that is noted here. */
#pragma once
#include "base/error.h"
#include "model/connection.h"

#include <openssl/types.h>
#include <zookeeper/zookeeper.h>

struct secure;

enum refusal_kind {
    REFUSAL_NONE,
    REFUSAL_PENDING, /* a Kerberos login has begun; the cause is for the case that it never ends */
    REFUSAL_TLS,     /* at one server; another may do */
    REFUSAL_LOGIN,   /* likewise */
    REFUSAL_FINAL,   /* our own credentials are of no use */
};

struct refusal {
    enum refusal_kind kind;
    struct error cause;
};

/* `tls` may be NULL. It borrows nothing. */
struct secure *secure_new(const struct connection *connection, SSL_CTX *tls);
void secure_free(struct secure *secure); /* after the handle is closed */
/* Only with our own client. */
zhandle_t *secure_begin(struct secure *secure, const char *hosts, watcher_fn on_event, int session_ms, void *context);

void secure_note_connected(struct secure *secure);
/* The latest since then. `rejected` is whether the library has given up the login. */
struct refusal secure_refusal(struct secure *secure, bool rejected);
