#include "zk/handle.h"

#include "auth/crypto.h"
#include "auth/sasl.h"
#include "auth/tls.h"
#include "base/process.h"
#include "zk/features.h"

#include <errno.h>
#include <unistd.h>

#define HINT_BUILD "use a package of zkadmin, or build it with `make secure`: see docs/reference/security.md"

#ifdef HAVE_CYRUS_SASL_H
const bool zk_has_sasl = true;
#else
const bool zk_has_sasl = false;
#endif

#ifdef HAVE_OPENSSL_H
const bool zk_has_tls = true;
#else
const bool zk_has_tls = false;
#endif

#ifdef OWN_ZOOKEEPER_CLIENT
const bool zk_has_own_client = true;
const char zk_client_version[] = ZOO_VERSION;
#else
const bool zk_has_own_client = false;
const char zk_client_version[] = "";
#endif

static bool lacks(const char *what, const char *way_around, struct error *err)
{
    error_set(err, ERR_INPUT, "this zkadmin was built with a libzookeeper that has no %s", what);
    return error_hint(err, "%s, " HINT_BUILD, way_around);
}

bool handle_set_up_login(const struct connection *connection, struct error *err)
{
    const struct sasl_login *login = &connection->sasl;
    if (!login->mechanism)
        return true;
    if (!zk_has_sasl || (login_is_kerberos(login) && !zk_has_own_client))
        return lacks(zk_has_sasl ? "Kerberos" : "SASL", "use `digest` as ZooKeeper's superuser", err);
    if (connection_has_tls(connection) && !zk_has_own_client)
        return lacks("SASL and TLS together", "connect through stunnel", err);
    return login_set_up(login, err);
}

static bool is_readable(const char *path, struct error *err)
{
    if (access(path, R_OK) == 0)
        return true;
    error_set(err, ERR_INPUT, "%s: cannot read it: %s", path, strerror(errno));
    return error_hint(err, "check the file's name in the config file, and its permissions");
}

static bool set_up_apaches_tls(const struct pem_files *files, struct error *err)
{
    const char *list[] = {files->ca, files->certificate, files->key, files->key_password};
    for (size_t i = 0; i < COUNT_OF(list); i++) {
        if (list[i] && strchr(list[i], ',')) {
            error_set(err, ERR_INPUT, "a tls- setting holds a comma, which ZooKeeper's client library cannot take");
            return error_hint(err, "rename the file or change the key's password");
        }
    }
    crypto_set_up();
    /* It checks no host name and also trusts the system's authorities, which would sign for anyone. */
    process_set_own_variable("SSL_CERT_FILE", "/dev/null");
    process_set_own_variable("SSL_CERT_DIR", "/dev/null");
    return true;
}

bool handle_set_up_tls(const struct connection *connection, SSL_CTX **tls, struct error *err)
{
    const struct pem_files *files = &connection->tls.files;
    const char *stores = connection->tls.stores_named_in;
    if (!connection_has_tls(connection))
        return true;
    if (!zk_has_tls || (!zk_has_own_client && stores))
        return lacks(zk_has_tls ? "key stores" : "TLS", "connect through stunnel", err);
    if (!zk_has_own_client && connection->tls.host_check == HOST_CHECK_REFUSES)
        return lacks("check of host names", "set `tls-check-host = no`, connect through stunnel", err);
    if (stores)
        return (*tls = tls_context_of_stores(&connection->tls.trusted, &connection->tls.own, stores, err)) != NULL;
    if (!is_readable(files->ca, err) || !is_readable(files->certificate, err) || !is_readable(files->key, err))
        return false;
    return zk_has_own_client ? (*tls = tls_context_of_files(files, err)) != NULL : set_up_apaches_tls(files, err);
}

void handle_set_up_library(void)
{
    zoo_set_debug_level((ZooLogLevel)0);
    zoo_deterministic_conn_order(1);
}

static zhandle_t *begin(struct arena *arena, const struct connection *to, struct secure *secure, watcher_fn on_event,
                        void *context)
{
    /* The library leaves a silent server after two thirds of the session timeout: in time to try another. */
    int session_ms = to->timeout_ms < INT32_MAX / 2 ? (int)to->timeout_ms : INT32_MAX / 2;
    (void)arena, (void)secure;
#ifdef OWN_ZOOKEEPER_CLIENT
    return secure_begin(secure, to->hosts, on_event, session_ms, context);
#else
#ifdef HAVE_CYRUS_SASL_H
    if (to->sasl.mechanism) {
        zoo_sasl_params_t sasl = {.service = to->sasl.service,
                                  .host = to->sasl.service_host,
                                  .mechlist = to->sasl.mechanism,
                                  .callbacks = login_callbacks(arena, &to->sasl, NULL, NULL)};
        return zookeeper_init_sasl(to->hosts, on_event, session_ms, NULL, context, 0, NULL, &sasl);
    }
#endif
#ifdef HAVE_OPENSSL_H
    const struct pem_files *files = &to->tls.files;
    if (files->ca) {
        const char *list = arena_printf(arena, "%s,%s,%s,%s", files->ca, files->certificate, files->key,
                                        files->key_password ? files->key_password : "none");
        return zookeeper_init_ssl(to->hosts, list, on_event, session_ms, NULL, context, 0);
    }
#endif
    return zookeeper_init(to->hosts, on_event, session_ms, NULL, context, 0);
#endif
}

zhandle_t *handle_new(struct arena *arena, const struct connection *connection, struct secure *secure,
                      watcher_fn on_event, void *context)
{
    zhandle_t *handle = begin(arena, connection, secure, on_event, context);
    if (handle)
        zoo_set_servers_resolution_delay(handle, -1); /* else it resolves the names again as requests flow */
    return handle;
}
