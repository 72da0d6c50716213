#include "kafka/tls.h"

#include <openssl/ssl.h>

static int accept_any_host_name(int ok, X509_STORE_CTX *store)
{
    if (ok || !tls_is_for_other_host(X509_STORE_CTX_get_error(store)))
        return ok;
    X509_STORE_CTX_set_error(store, X509_V_OK);
    return 1;
}

static int note_certificate_request(SSL *tls, void *unused)
{
    (void)unused;
    return SSL_set_app_data(tls, tls);
}

bool tls_awaits_verdict(const SSL *tls)
{
    return SSL_get_app_data(tls) != NULL;
}

void tls_note_accepted(SSL *tls)
{
    SSL_set_app_data(tls, NULL);
}

SSL_CTX *tls_context_for_brokers(const struct client_config *config, struct error *err)
{
    SSL_CTX *context = tls_context_of_stores(&config->trusted, &config->own, "--command-config", err);
    if (!context)
        return NULL;
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, config->any_host_name ? accept_any_host_name : NULL);
    SSL_CTX_set_cert_cb(context, note_certificate_request, NULL);
    /* Each answer carries its length, so a cut is noticed anyway. */
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    return context;
}

struct answer tls_failure(struct arena *arena, const SSL *tls)
{
    long verdict = SSL_get_verify_result(tls);
    const char *reason = tls_take_reason();
    if (tls_is_for_other_host(verdict))
        return (struct answer){ANSWER_DENIED, "the broker's certificate is not for this host name",
                               "choose another listener with --listener. If your other clients do not verify host "
                               "names, add `ssl.endpoint.identification.algorithm=` to --command-config"};
    if (verdict != X509_V_OK)
        return (struct answer){
            ANSWER_DENIED,
            arena_printf(arena, "the broker's certificate is not trusted: %s", X509_verify_cert_error_string(verdict)),
            "check the certificate's dates, and that ssl.truststore.location in --command-config holds its authority"};
    /* Not by the alert: before Kafka 3 it arrives damaged, or not at all. */
    if (tls_awaits_verdict(tls))
        return (struct answer){ANSWER_DENIED, "the broker requires a client certificate that it trusts",
                               "check ssl.keystore.location in --command-config, and look in the broker's log"};
    return (struct answer){ANSWER_UNREACHABLE, arena_printf(arena, "TLS failed: %s", reason), HINT_TLS};
}
