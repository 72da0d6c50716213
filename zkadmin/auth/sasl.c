#include "auth/sasl.h"

#include "auth/bundle.h"
#include "auth/crypto.h"
#include "auth/kerberos.h"
#include "auth/ticket_renewal.h"

#define CALLBACK(function) ((int (*)(void))(void (*)(void))(function))

static bool start_library(void)
{
    static bool started;
    if (started)
        return true;
    crypto_set_up(); /* the plug-ins use OpenSSL */
    struct arena *arena = arena_new();
    const char *plug_ins = bundle_folder(arena, "sasl2");
    if (plug_ins)
        sasl_set_path(SASL_PATH_TYPE_PLUGIN, (char *)plug_ins);
    arena_free(arena);
    return started = sasl_client_init(NULL) == SASL_OK;
}

bool login_set_up(const struct sasl_login *login, struct error *err)
{
    const char **installed = start_library() ? sasl_global_listmech() : NULL;
    while (installed && *installed && !text_equal(*installed, login->mechanism))
        installed++;
    if (!installed || !*installed) {
        error_set(err, ERR_INPUT, "Cyrus SASL has no plug-in for %s on this machine", login->mechanism);
        return error_hint(err, "install the package libsasl2-modules%s", login_is_kerberos(login) ? "-gssapi-mit" : "");
    }
    if (login_is_kerberos(login))
        kerberos_set_up(login);
    if (login_is_kerberos(login) && !login->key_tab)
        keep_ticket_renewed(login->ticket_cache);
    return true;
}

struct sasl_login login_copy(struct arena *arena, struct sasl_login login)
{
    const char **fields[] = {&login.mechanism, &login.user,         &login.password,
                             &login.service,   &login.service_host, &login.principal,
                             &login.key_tab,   &login.ticket_cache, &login.krb5_conf};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        *fields[i] = arena_strdup(arena, *fields[i]);
    return login;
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

sasl_callback_t *login_callbacks(struct arena *arena, const struct sasl_login *login, sasl_log_t *on_log, void *context)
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
        {SASL_CB_LOG, CALLBACK(on_log ? on_log : log_nothing), context},
        {SASL_CB_LIST_END, NULL, NULL},
    };
    return arena_copy(arena, callbacks, COUNT_OF(callbacks), sizeof *callbacks);
}

int login_begin(const struct sasl_login *login, const char *host, const sasl_callback_t *callbacks, void *ticket,
                sasl_conn_t **out)
{
    int code = sasl_client_new(login->service ? login->service : "kafka",
                               login->service_host ? login->service_host : host, NULL, NULL, callbacks, 0, out);
    /* Neither Kafka nor ZooKeeper uses SASL's own encryption. */
    if (code == SASL_OK)
        code = sasl_setprop(*out, SASL_SEC_PROPS, &(sasl_security_properties_t){.max_ssf = 0});
    return code == SASL_OK && ticket ? sasl_setprop(*out, SASL_GSS_CREDS, ticket) : code;
}
