#include "zk/secure.h"

#include "auth/kerberos.h"
#include "auth/sasl.h"
#include "auth/tls.h"

#include <openssl/ssl.h>
#include <pthread.h>
#include <stdatomic.h>

struct secure {
    struct arena *arena;
    struct sasl_login login;
    SSL_CTX *tls;
    enum host_check host_check;
    const char *trust_hint, *tickets_name;
    const sasl_callback_t *callbacks;

    /* For the library's thread. They last until it tries the next server. */
    struct arena *attempt;
    void *ticket;

    pthread_mutex_t lock; /* guards the rest */
    const char *server;   /* the one that is being tried, as the connect string names it */
    struct refusal refusal;
};

struct secure *secure_new(const struct connection *connection, SSL_CTX *tls)
{
    static atomic_uint sessions;
    struct arena *arena = arena_new();
    struct secure *secure = ARENA_NEW(arena, struct secure, 1);
    const char *stores = connection->tls.stores_named_in;
    *secure = (struct secure){
        .arena = arena,
        .login = login_copy(arena, connection->sasl),
        .tls = tls && SSL_CTX_up_ref(tls) ? tls : NULL,
        .host_check = connection->tls.host_check,
        .trust_hint = stores ? arena_printf(arena, "the trust store of %s", stores) : "tls-ca",
        .tickets_name = arena_printf(arena, "zookeeper-%u", sessions++),
        .attempt = arena_child(arena),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    return secure;
}

void secure_free(struct secure *secure)
{
    kerberos_release(secure->ticket);
    SSL_CTX_free(secure->tls);
    arena_free(secure->arena);
}

void secure_note_connected(struct secure *secure)
{
    pthread_mutex_lock(&secure->lock);
    secure->refusal.kind = REFUSAL_NONE;
    pthread_mutex_unlock(&secure->lock);
}

static void explain_login(struct secure *secure, struct error *err, const char *cause)
{
    const struct sasl_login *login = &secure->login;
    error_set(err, ERR_UNREACHABLE, "the Kerberos login to ZooKeeper at %s, as the service %s/%s, failed: %s",
              secure->server, login->service, login->service_host ? login->service_host : secure->server, cause);
    error_hint(err, "name each server as its principal does, and check that the KDC answers and that the clocks agree. "
                    "For another service name, put -Dzookeeper.sasl.client.username=NAME in KAFKA_OPTS");
    err->may_pass = true;
}

struct refusal secure_refusal(struct secure *secure, bool rejected)
{
    pthread_mutex_lock(&secure->lock);
    struct refusal refusal = secure->refusal;
    if (rejected && refusal.kind == REFUSAL_PENDING) {
        refusal.kind = REFUSAL_LOGIN;
        explain_login(secure, &refusal.cause, "the server refused the ticket; its log says why");
    }
    pthread_mutex_unlock(&secure->lock);
    return refusal;
}

#ifdef OWN_ZOOKEEPER_CLIENT

static void note(struct secure *secure, enum refusal_kind kind, const struct error *cause)
{
    pthread_mutex_lock(&secure->lock);
    secure->refusal = (struct refusal){kind, *cause};
    pthread_mutex_unlock(&secure->lock);
}

static void begin_attempt(struct secure *secure, const char *server)
{
    pthread_mutex_lock(&secure->lock);
    arena_reset(secure->attempt);
    secure->server = arena_strdup(secure->attempt, server);
    pthread_mutex_unlock(&secure->lock);
}

static int judge_certificate(int ok, X509_STORE_CTX *store)
{
    if (ok)
        return ok;
    struct secure *secure = SSL_get_app_data(X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx()));
    int verdict = X509_STORE_CTX_get_error(store);
    if (tls_is_for_other_host(verdict) && secure->host_check == HOST_CHECK_OFF) {
        X509_STORE_CTX_set_error(store, X509_V_OK);
        return true;
    }
    struct error err;
    if (tls_is_for_other_host(verdict)) {
        error_set(&err, ERR_UNREACHABLE, "the certificate of ZooKeeper at %s is not for this host name, but for %s",
                  secure->server, tls_names_in(secure->attempt, X509_STORE_CTX_get0_cert(store)));
        error_hint(&err, "name the server as its certificate does. To accept any name, set `tls-check-host = no` in "
                         "the config file");
    } else {
        error_set(&err, ERR_UNREACHABLE, "the certificate of ZooKeeper at %s is not trusted: %s", secure->server,
                  X509_verify_cert_error_string(verdict));
        error_hint(&err, "check the dates of the certificates, and that %s holds the authority that signed them",
                   secure->trust_hint);
    }
    err.may_pass = true;
    note(secure, REFUSAL_TLS, &err);
    return false;
}

static void note_alert(const SSL *tls, int event, int alert)
{
    if (event != SSL_CB_READ_ALERT || alert >> 8 != SSL3_AL_FATAL)
        return;
    struct secure *secure = SSL_get_app_data(tls);
    struct error err;
    error_set(&err, ERR_UNREACHABLE, "ZooKeeper at %s refused our TLS connection: %s", secure->server,
              SSL_alert_desc_string_long(alert));
    error_hint(&err,
               "check that we have a client certificate, that it is valid, and that ZooKeeper's trust store holds "
               "its authority; ZooKeeper's log says more");
    err.may_pass = true;
    note(secure, REFUSAL_TLS, &err);
}

static void *new_tls(void *context, const char *server, int socket)
{
    struct secure *secure = context;
    begin_attempt(secure, server);
    SSL *tls = tls_new(secure->tls, socket, server);
    if (tls) {
        SSL_set_app_data(tls, secure);
        SSL_set_verify(tls, SSL_VERIFY_PEER, judge_certificate);
        SSL_set_info_callback(tls, note_alert);
        SSL_set_mode(tls, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER); /* the library sends each length from its stack */
    }
    return tls;
}

static int note_kerberos_failure(void *context, int level, const char *message)
{
    struct secure *secure = context;
    const char *cause = strchr(message, '('); /* "GSSAPI Error: WORDS FOR ANY FAILURE (CAUSE)" */
    if (level > SASL_LOG_FAIL || !cause)
        return SASL_OK;
    struct error err;
    explain_login(secure, &err, arena_printf(secure->attempt, "%.*s", (int)strlen(cause) - 2, cause + 1));
    note(secure, REFUSAL_LOGIN, &err);
    return SASL_OK;
}

static int new_login(void *context, const char *server, sasl_conn_t **out)
{
    struct secure *secure = context;
    const struct sasl_login *login = &secure->login;
    begin_attempt(secure, server);
    if (login_is_kerberos(login)) {
        struct error err;
        explain_login(secure, &err, "it did not end in time");
        note(secure, REFUSAL_PENDING, &err);
        kerberos_release(secure->ticket);
        if (!(secure->ticket = kerberos_acquire(secure->attempt, login, secure->tickets_name, &err))) {
            note(secure, REFUSAL_FINAL, &err);
            return SASL_FAIL;
        }
    }
    return login_begin(login, server, secure->callbacks, secure->ticket, out);
}

zhandle_t *secure_begin(struct secure *secure, const char *hosts, watcher_fn on_event, int session_ms, void *context)
{
    const struct sasl_login *login = &secure->login;
    secure->callbacks =
        login_callbacks(secure->arena, login, login_is_kerberos(login) ? note_kerberos_failure : NULL, secure);
    zcert_t tls = {.new_tls = new_tls, .context = secure};
    zoo_sasl_params_t sasl = {.mechlist = login->mechanism, .new_login = new_login, .context = secure};
    return zookeeper_init_secure(hosts, on_event, session_ms, context, secure->tls ? &tls : NULL,
                                 login->mechanism ? &sasl : NULL);
}

#endif
