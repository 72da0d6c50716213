#include "kafka/login.h"

#include "auth/kerberos.h"
#include "auth/sasl.h"
#include "kafka/requests.h"

#define HINT_KERBEROS                                                                                                  \
    "check sasl.kerberos.service.name, the principal and key tab of the JAAS config, and this machine's clock; "       \
    "with a ticket cache, run kinit"

enum {
    MOST_STEPS = 10,
    PASSWORD_TRIAL_MS = 2000, /* then another broker tries it, so that one which froze in mid-login holds up nobody */
    TICKET_TRIAL_MS = 60000,  /* all would wait for the same KDC */
};

/* The broker's own words are left out: they add nothing, and a custom plug-in could repeat the password in them. */
static bool refused(struct link *link, const struct sasl_login *login)
{
    if (login_is_kerberos(login))
        return channel_fail(&link->channel, ANSWER_DENIED, HINT_KERBEROS, "the broker refused the Kerberos ticket");
    return channel_fail(&link->channel, ANSWER_DENIED,
                        "check username and password in the JAAS config; a refused password is not tried on the other "
                        "brokers, since that can lock the account",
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
        return exchange_bare(link, token, length, last && login_is_kerberos(login) ? NULL : &answer->token) ||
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
                        login_is_kerberos(login) ? HINT_KERBEROS
                                                 : "check the JAAS config, and look in the broker's log",
                        "the %s login failed: %s", login->mechanism, sasl_errdetail(sasl));
}

static bool authenticate(struct link *link, const struct sasl_login *login, const char *host, void *ticket,
                         int64_t *lifetime_ms)
{
    struct channel *channel = &link->channel;
    sasl_conn_t *sasl = NULL;
    int state = login_begin(login, host, login_callbacks(channel->arena, login, NULL, NULL), ticket, &sasl);
    bool ok = state == SASL_OK ? converse(link, login, sasl, lifetime_ms)
                               : channel_fail(channel, ANSWER_DENIED, "check this machine's Cyrus SASL",
                                              "cannot begin the login: %s", sasl_errstring(state, NULL, NULL));
    sasl_dispose(&sasl);
    return ok;
}

/* Only the KDC sees our key. A broker that refuses the ticket has a fault of its own, and locks no account. */
static bool log_in_by_ticket(struct link *link, const struct sasl_login *login, struct login_gate *gate,
                             const char *host, int64_t *lifetime_ms)
{
    struct channel *channel = &link->channel;
    struct error err;
    if (!login_gate_enter(gate, TICKET_TRIAL_MS, channel->arena, &channel->failure))
        return false;
    void *ticket = kerberos_acquire(channel->arena, login, "brokers", &err);
    if (!ticket)
        channel_fail(channel, ANSWER_DENIED, HINT_KERBEROS, "%s", err.message);
    login_gate_leave(gate,
                     ticket         ? LOGIN_ACCEPTED
                     : err.may_pass ? LOGIN_LACKS_TICKET
                                    : LOGIN_REVOKED,
                     channel->failure);
    bool ok = ticket && authenticate(link, login, host, ticket, lifetime_ms);
    kerberos_release(ticket);
    return ok;
}

static bool log_in_by_password(struct link *link, const struct sasl_login *login, struct login_gate *gate,
                               const char *host, int64_t *lifetime_ms)
{
    struct channel *channel = &link->channel;
    if (!login_gate_enter(gate, PASSWORD_TRIAL_MS, channel->arena, &channel->failure))
        return false;
    bool ok = authenticate(link, login, host, NULL, lifetime_ms);
    enum login_outcome refusal = link->has_logged_in ? LOGIN_REVOKED : LOGIN_REFUSED;
    login_gate_leave(gate,
                     ok                                         ? LOGIN_ACCEPTED
                     : channel->failure.status == ANSWER_DENIED ? refusal
                                                                : LOGIN_UNDECIDED,
                     channel->failure);
    link->has_logged_in |= ok;
    return ok;
}

bool log_in(struct link *link, const struct sasl_login *login, struct login_gate *gate, const char *host,
            int64_t *lifetime_ms)
{
    return agree_on_mechanism(link, login) &&
           (login_is_kerberos(login) ? log_in_by_ticket : log_in_by_password)(link, login, gate, host, lifetime_ms);
}
