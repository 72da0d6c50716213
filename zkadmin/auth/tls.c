#include "auth/tls.h"

#include "auth/bundle.h"
#include "auth/crypto.h"
#include "auth/identities.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

const char *tls_take_reason(void)
{
    const char *reason = ERR_reason_error_string(ERR_get_error());
    return reason ? reason : "OpenSSL gives no cause";
}

static X509 *certificate_from(struct der der)
{
    return d2i_X509(NULL, &der.bytes, (long)der.length);
}

/* Not by OpenSSL's default paths: zk/ may have pointed their environment variables at nothing. */
static bool trust_the_system(SSL_CTX *context)
{
    if (!*bundled_libraries)
        return SSL_CTX_load_verify_dir(context, X509_get_default_cert_dir());
    /* Where Red Hat keeps them, and where the others do. */
    return SSL_CTX_load_verify_file(context, "/etc/pki/tls/cert.pem") ||
           SSL_CTX_load_verify_dir(context, "/etc/ssl/certs");
}

static bool trust(SSL_CTX *context, const struct key_store *store)
{
    bool ok = store->certificates.count || trust_the_system(context);
    VEC_EACH (der, &store->certificates) {
        X509 *certificate = certificate_from(*der);
        ok = ok && X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate);
        X509_free(certificate);
    }
    return ok;
}

static SSL_CTX *new_context(void)
{
    crypto_set_up();
    ERR_clear_error();
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (context) {
        SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    }
    return context;
}

SSL_CTX *tls_context_of_stores(const struct key_store *trusted, const struct key_store *own, const char *named_in,
                               struct error *err)
{
    SSL_CTX *context = new_context();
    if (!context || !trust(context, trusted) || !offer_identities(context, own)) {
        error_set(err, ERR_INPUT, "OpenSSL cannot use the stores of %s: %s", named_in, tls_take_reason());
        error_hint(err, "use an RSA key of at least 2048 bits or an EC key, signed with SHA-256 or better");
        SSL_CTX_free(context);
        return NULL;
    }
    /* Java trusts each certificate of a trust store, not only the roots. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    return context;
}

SSL_CTX *tls_context_of_files(const struct pem_files *files, struct error *err)
{
    SSL_CTX *context = new_context();
    const char *unusable = NULL;
    if (context) /* with no password at all, OpenSSL would ask for one on the terminal */
        SSL_CTX_set_default_passwd_cb_userdata(context, (void *)(files->key_password ? files->key_password : ""));
    if (!context || !SSL_CTX_load_verify_file(context, files->ca))
        unusable = files->ca;
    else if (!SSL_CTX_use_certificate_chain_file(context, files->certificate))
        unusable = files->certificate;
    else if (!SSL_CTX_use_PrivateKey_file(context, files->key, SSL_FILETYPE_PEM) || !SSL_CTX_check_private_key(context))
        unusable = files->key;
    else
        return context;
    error_set(err, ERR_INPUT, "%s: OpenSSL cannot use it: %s", unusable, tls_take_reason());
    error_hint(err, "the tls- files must be PEM, tls-key must belong to tls-certificate, and an encrypted key needs "
                    "its tls-key-password");
    SSL_CTX_free(context);
    return NULL;
}

/* Java refuses a handshake whose SNI has anything but letters, digits and hyphens between its dots. */
static bool can_be_server_name(const char *host)
{
    for (const char *label = host;; label++) {
        size_t length = strspn(label, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-");
        if (!length || label[0] == '-' || label[length - 1] == '-')
            return false;
        label += length;
        if (*label != '.')
            return !*label;
    }
}

static bool expect_host(SSL *tls, const char *host)
{
    X509_VERIFY_PARAM *expected = SSL_get0_param(tls);
    size_t length = strlen(host);
    /* A certificate spells an absolute name without its last dot. */
    return X509_VERIFY_PARAM_set1_ip_asc(expected, host) ||
           (X509_VERIFY_PARAM_set1_host(expected, host, length - (length > 1 && host[length - 1] == '.')) &&
            (!can_be_server_name(host) || SSL_set_tlsext_host_name(tls, host)));
}

SSL *tls_new(SSL_CTX *context, int socket, const char *host)
{
    SSL *tls = SSL_new(context);
    if (tls && SSL_set_fd(tls, socket) && expect_host(tls, host))
        return tls;
    SSL_free(tls);
    return NULL;
}

struct text tls_client_hello(struct arena *arena, const char *host)
{
    struct text hello = {0};
    SSL_CTX *context = new_context();
    SSL *tls = context ? SSL_new(context) : NULL;
    if (tls && expect_host(tls, host)) {
        SSL_set_bio(tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
        SSL_connect(tls);
        char *bytes = NULL;
        long length = BIO_get_mem_data(SSL_get_wbio(tls), &bytes);
        if (length > 0)
            text_append(arena, &hello, bytes, (size_t)length);
    }
    SSL_free(tls);
    SSL_CTX_free(context);
    return hello;
}

bool tls_is_for_other_host(long verdict)
{
    return verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH;
}

const char *tls_names_in(struct arena *arena, const X509 *certificate)
{
    struct names names = {0};
    char text[256];
    GENERAL_NAMES *all = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    for (int i = 0; i < sk_GENERAL_NAME_num(all); i++) {
        int kind;
        const ASN1_STRING *name = GENERAL_NAME_get0_value(sk_GENERAL_NAME_value(all, i), &kind);
        if (kind != GEN_DNS && kind != GEN_IPADD)
            continue;
        const char *bytes = (const char *)ASN1_STRING_get0_data(name);
        size_t length = (size_t)ASN1_STRING_length(name);
        if (kind == GEN_DNS)
            VEC_PUSH(arena, &names, arena_strndup(arena, bytes, length));
        else if ((length == 4 || length == 16) && inet_ntop(length == 4 ? AF_INET : AF_INET6, bytes, text, sizeof text))
            VEC_PUSH(arena, &names, arena_strdup(arena, text));
    }
    GENERAL_NAMES_free(all);
    return names.count ? names_text(arena, &names, 4)
                       : arena_strdup(arena, X509_NAME_oneline(X509_get_subject_name(certificate), text, sizeof text));
}
