#include "kafka/login.h"

#include "kafka/kerberos.h"
#include "kafka/requests.h"

#include <sasl/sasl.h>

#define CALLBACK(function) ((int (*)(void))(void (*)(void))(function))

enum { MOST_STEPS = 10 };

static bool is_kerberos(const struct sasl_login *login)
{
    return text_equal(login->mechanism, "GSSAPI");
}

bool login_set_up(const struct client_config *config, struct error *err)
{
    /* zk/ shares the library. So our callbacks belong to each connection, and we never call sasl_done. */
    const char **installed = sasl_client_init(NULL) == SASL_OK ? sasl_global_listmech() : NULL;
    while (installed && *installed && !text_equal(*installed, config->sasl.mechanism))
        installed++;
    if (!installed || !*installed) {
        error_set(err, ERR_INPUT, "Cyrus SASL has no plug-in for %s on this machine", config->sasl.mechanism);
        return error_hint(err, "install the package libsasl2-modules%s",
                          is_kerberos(&config->sasl) ? "-gssapi-mit" : "");
    }
    if (config->krb5_conf)
        setenv("KRB5_CONFIG", config->krb5_conf, 1);
    return true;
}

static int give_text(void *text, int id, const char **result, unsigned *length)
{
    (void)id;
    *result = text ? text : "";
    if (length)
        *length = (unsigned)strlen(*result);
    return SASL_OK;
}

static int give_secret(sasl_conn_t *sasl, void *secret, int id, sasl_secret_t **result)
{
    (void)sasl, (void)id;
    *result = secret;
    return SASL_OK;
}

/* The library would write to syslog. */
static int log_nothing(void *context, int level, const char *message)
{
    (void)context, (void)level, (void)message;
    return SASL_OK;
}

static sasl_callback_t *callbacks_for(struct arena *arena, const struct sasl_login *login)
{
    size_t length = login->password ? strlen(login->password) : 0;
    sasl_secret_t *secret = arena_alloc(arena, 1, sizeof *secret + length);
    secret->len = length;
    if (length)
        memcpy(secret->data, login->password, length);
    const sasl_callback_t callbacks[] = {
        {SASL_CB_USER, CALLBACK(give_text), NULL}, /* we act for nobody else */
        {SASL_CB_AUTHNAME, CALLBACK(give_text), (void *)login->user},
        {SASL_CB_PASS, CALLBACK(give_secret), secret},
        {SASL_CB_LOG, CALLBACK(log_nothing), NULL},
        {SASL_CB_LIST_END, NULL, NULL},
    };
    return arena_copy(arena, callbacks, COUNT_OF(callbacks), sizeof *callbacks);
}

/* The broker's own words are left out: they add nothing, and a custom plug-in could repeat the password in them. */
static bool refused(struct link *link, const struct sasl_login *login)
{
    if (is_kerberos(login))
        return channel_fail(&link->channel, ANSWER_DENIED, HINT_KERBEROS, "the broker refused the Kerberos ticket");
    return channel_fail(&link->channel, ANSWER_DENIED, "check username and password in the JAAS config",
                        "the %s login failed: wrong user name or password", login->mechanism);
}

static bool agree_on_mechanism(struct link *link, const struct sasl_login *login)
{
    struct arena *arena = link->channel.arena;
    struct wire_reader reader;
    struct sasl_answer answer;
    int newest = link->versions.newest[API_SASL_AUTHENTICATE] < 0 ? 0 : 1;
    if (!exchange(link, request_sasl_handshake(arena, newest, login->mechanism), &reader))
        return false;
    if (!decode_sasl_handshake(&reader, &answer))
        return exchange_invalid(link, &reader);
    return !answer.error ||
           channel_fail(&link->channel, ANSWER_DENIED,
                        "change sasl.mechanism in --command-config, or choose another listener with --listener",
                        "this listener does not offer %s; it offers %s", login->mechanism,
                        answer.mechanisms.count ? names_text(arena, &answer.mechanisms, 6) : "no SASL mechanism");
}

static bool send_token(struct link *link, const struct sasl_login *login, const char *token, size_t length, bool last,
                       struct sasl_answer *answer)
{
    int newest = link->versions.newest[API_SASL_AUTHENTICATE];
    /* Before 1.0 a broker refuses by closing the connection, and does not answer the last Kerberos token. */
    if (newest < 0)
        return exchange_bare(link, token, length, last && is_kerberos(login) ? NULL : &answer->token) ||
               (link->channel.lost && refused(link, login));
    struct wire_reader reader;
    if (!exchange(link, request_sasl_authenticate(link->channel.arena, newest, token, length), &reader))
        return false;
    if (!decode_sasl_authenticate(&reader, answer))
        return exchange_invalid(link, &reader);
    return !answer->error || refused(link, login);
}

static bool converse(struct link *link, const struct sasl_login *login, sasl_conn_t *sasl, int64_t *lifetime_ms)
{
    const char *token = NULL;
    unsigned length = 0;
    struct sasl_answer answer = {0};
    int state = sasl_client_start(sasl, login->mechanism, NULL, &token, &length, NULL);
    for (int step = 0; step < MOST_STEPS && (state == SASL_CONTINUE || (state == SASL_OK && length)); step++) {
        if (!send_token(link, login, length ? token : "", length, state == SASL_OK, &answer))
            return false;
        length = 0;
        if (state == SASL_CONTINUE)
            state = sasl_client_step(sasl, answer.token.items, (unsigned)answer.token.count, NULL, &token, &length);
    }
    *lifetime_ms = answer.lifetime_ms;
    return state == SASL_OK ||
           channel_fail(&link->channel, ANSWER_DENIED,
                        is_kerberos(login) ? HINT_KERBEROS : "check the JAAS config, and look in the broker's log",
                        "the %s login failed: %s", login->mechanism, sasl_errdetail(sasl));
}

bool log_in(struct link *link, const struct sasl_login *login, const struct endpoint *to, int64_t *lifetime_ms)
{
    struct channel *channel = &link->channel;
    void *ticket = NULL;
    if (!agree_on_mechanism(link, login) ||
        (is_kerberos(login) && !(ticket = kerberos_acquire(channel, login, to->id))))
        return false;
    sasl_conn_t *sasl = NULL;
    int state = sasl_client_new(login->service ? login->service : "kafka", to->host, NULL, NULL,
                                callbacks_for(channel->arena, login), 0, &sasl);
    /* Kafka uses none of SASL's own encryption. */
    if (state == SASL_OK)
        state = sasl_setprop(sasl, SASL_SEC_PROPS, &(sasl_security_properties_t){.max_ssf = 0});
    if (state == SASL_OK && ticket)
        state = sasl_setprop(sasl, SASL_GSS_CREDS, ticket);
    bool ok = state == SASL_OK ? converse(link, login, sasl, lifetime_ms)
                               : channel_fail(channel, ANSWER_DENIED, "check this machine's Cyrus SASL",
                                              "cannot begin the login: %s", sasl_errstring(state, NULL, NULL));
    sasl_dispose(&sasl);
    kerberos_release(ticket);
    return ok;
}
