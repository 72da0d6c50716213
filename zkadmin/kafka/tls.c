#include "kafka/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

static const char *reason_of(unsigned long code)
{
    const char *reason = ERR_reason_error_string(code);
    return reason ? reason : "OpenSSL gives no cause";
}

static X509 *certificate_from(struct der der)
{
    return d2i_X509(NULL, &der.bytes, (long)der.length);
}

static bool trust(SSL_CTX *context, const struct key_store *store)
{
    /* Not the default paths: zk/ points their environment variables at nothing. */
    bool ok = store->certificates.count || SSL_CTX_load_verify_dir(context, X509_get_default_cert_dir());
    VEC_EACH (der, &store->certificates) {
        X509 *certificate = certificate_from(*der);
        ok = ok && X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate);
        X509_free(certificate);
    }
    return ok;
}

static bool identify(SSL_CTX *context, const struct key_store *store)
{
    if (!store->key.length)
        return true;
    bool ok = true;
    VEC_EACH (der, &store->certificates) {
        X509 *certificate = certificate_from(*der);
        ok = ok && (der == store->certificates.items ? SSL_CTX_use_certificate(context, certificate)
                                                     : SSL_CTX_add1_chain_cert(context, certificate));
        X509_free(certificate);
    }
    EVP_PKEY *key = d2i_AutoPrivateKey(NULL, &(const unsigned char *){store->key.bytes}, (long)store->key.length);
    ok = ok && SSL_CTX_use_PrivateKey(context, key);
    EVP_PKEY_free(key);
    return ok;
}

static int accept_any_host_name(int ok, X509_STORE_CTX *store)
{
    int problem = X509_STORE_CTX_get_error(store);
    if (ok || (problem != X509_V_ERR_HOSTNAME_MISMATCH && problem != X509_V_ERR_IP_ADDRESS_MISMATCH))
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

SSL_CTX *tls_context_new(const struct client_config *config, struct error *err)
{
    ERR_clear_error();
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (!context || !trust(context, &config->trusted) || !identify(context, &config->own)) {
        error_set(err, ERR_INPUT, "OpenSSL cannot use the stores of --command-config: %s", reason_of(ERR_get_error()));
        error_hint(err, "use an RSA key of at least 2048 bits or an EC key, signed with SHA-256 or better");
        SSL_CTX_free(context);
        return NULL;
    }
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, config->any_host_name ? accept_any_host_name : NULL);
    SSL_CTX_set_cert_cb(context, note_certificate_request, NULL);
    /* Java trusts each certificate of a trust store, not only the roots. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    /* Each answer carries its length, so a cut is noticed anyway. */
    SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    return context;
}

SSL *tls_new(SSL_CTX *context, int socket, const char *host)
{
    SSL *tls = SSL_new(context);
    if (tls && SSL_set_fd(tls, socket) &&
        (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host) ||
         (SSL_set1_host(tls, host) && SSL_set_tlsext_host_name(tls, host))))
        return tls;
    SSL_free(tls);
    return NULL;
}

struct answer tls_failure(struct arena *arena, const SSL *tls)
{
    long verdict = SSL_get_verify_result(tls);
    unsigned long code = ERR_get_error();
    if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH)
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
    return (struct answer){ANSWER_UNREACHABLE, arena_printf(arena, "TLS failed: %s", reason_of(code)), HINT_TLS};
}
