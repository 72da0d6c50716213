#include "zk/handle.h"

#include "zk/features.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef HAVE_CYRUS_SASL_H
const bool zk_has_sasl = true;
#else
const bool zk_has_sasl = false;
#endif

#ifdef HAVE_OPENSSL_H
#include <openssl/crypto.h>
const bool zk_has_tls = true;
#else
const bool zk_has_tls = false;
#endif

/* The library would take an unreadable file for a server that is down. */
static bool is_readable(const char *path, struct error *err)
{
    if (!path || access(path, R_OK) == 0)
        return true;
    error_set(err, ERR_INPUT, "%s: cannot read it: %s", path, strerror(errno));
    return error_hint(err, "check the file's name in the config file, and its permissions");
}

static bool fits_tls_list(const char *text, struct error *err)
{
    if (!text || !strchr(text, ','))
        return true;
    error_set(err, ERR_INPUT, "a tls- setting holds a comma, which ZooKeeper's client library cannot take");
    return error_hint(err, "rename the file or change the key's password");
}

bool handle_is_possible(const struct connection *connection, struct error *err)
{
    if (connection->sasl.user && !zk_has_sasl) {
        error_set(err, ERR_INPUT, "sasl-user is set, but this zkadmin was built with a libzookeeper that has no SASL");
        return error_hint(err, "use `digest` as ZooKeeper's superuser, or build with SASL: see docs/security.md");
    }
    if (connection->tls.ca && !zk_has_tls) {
        error_set(err, ERR_INPUT, "tls-ca is set, but this zkadmin was built with a libzookeeper that has no TLS");
        return error_hint(err, "connect through stunnel, or build with TLS: see docs/security.md");
    }
    const char *tls[] = {connection->tls.ca, connection->tls.certificate, connection->tls.key};
    for (size_t i = 0; i < COUNT_OF(tls); i++)
        if (!is_readable(tls[i], err) || !fits_tls_list(tls[i], err))
            return false;
    return fits_tls_list(connection->tls.key_password, err);
}

void handle_set_up_library(void)
{
    zoo_set_debug_level((ZooLogLevel)0);
    zoo_deterministic_conn_order(1);
#ifdef HAVE_OPENSSL_H
    /* We may exit while a session that we walked away from is in a handshake. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    /* The library checks no host name and also trusts the system's authorities, which would sign for anyone. */
    setenv("SSL_CERT_FILE", "/dev/null", 1);
    setenv("SSL_CERT_DIR", "/dev/null", 1);
#endif
#ifdef HAVE_CYRUS_SASL_H
    sasl_client_init(NULL);
#endif
}

#ifdef HAVE_CYRUS_SASL_H
static int give_user(void *user, int id, const char **result, unsigned *length)
{
    (void)id;
    *result = user;
    if (length)
        *length = (unsigned)strlen(user);
    return SASL_OK;
}

static int give_password(sasl_conn_t *sasl, void *secret, int id, sasl_secret_t **result)
{
    (void)sasl, (void)id;
    *result = secret;
    return SASL_OK;
}

static sasl_callback_t *sasl_callbacks(struct arena *arena, const char *user, const char *password)
{
    sasl_secret_t *secret = arena_alloc(arena, 1, sizeof *secret + strlen(password));
    secret->len = strlen(password);
    memcpy(secret->data, password, secret->len);
    const sasl_callback_t callbacks[] = {
        {SASL_CB_USER, (int (*)(void))(void (*)(void))give_user, (void *)user},
        {SASL_CB_AUTHNAME, (int (*)(void))(void (*)(void))give_user, (void *)user},
        {SASL_CB_PASS, (int (*)(void))(void (*)(void))give_password, secret},
        {SASL_CB_LIST_END, NULL, NULL},
    };
    return arena_copy(arena, callbacks, COUNT_OF(callbacks), sizeof *callbacks);
}
#endif

static zhandle_t *begin(struct arena *arena, const struct connection *to, watcher_fn on_event, void *context)
{
    /* The library leaves a silent server after two thirds of the session timeout: in time to try another. */
    int session_ms = to->timeout_ms < INT32_MAX / 2 ? (int)to->timeout_ms : INT32_MAX / 2;
    (void)arena;
#ifdef HAVE_CYRUS_SASL_H
    if (to->sasl.user) {
        zoo_sasl_params_t sasl = {"zookeeper", "zk-sasl-md5", "DIGEST-MD5",
                                  sasl_callbacks(arena, to->sasl.user, to->sasl.password)};
        return zookeeper_init_sasl(to->hosts, on_event, session_ms, NULL, context, 0, NULL, &sasl);
    }
#endif
#ifdef HAVE_OPENSSL_H
    if (to->tls.ca) {
        const char *files = arena_printf(arena, "%s,%s,%s,%s", to->tls.ca, to->tls.certificate, to->tls.key,
                                         to->tls.key_password ? to->tls.key_password : "none");
        return zookeeper_init_ssl(to->hosts, files, on_event, session_ms, NULL, context, 0);
    }
#endif
    return zookeeper_init(to->hosts, on_event, session_ms, NULL, context, 0);
}

zhandle_t *handle_new(struct arena *arena, const struct connection *connection, watcher_fn on_event, void *context)
{
    zhandle_t *handle = begin(arena, connection, on_event, context);
    if (handle)
        zoo_set_servers_resolution_delay(handle, -1); /* else it resolves the names again as requests flow */
    return handle;
}
