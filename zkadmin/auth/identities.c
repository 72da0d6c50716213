#include "auth/identities.h"

#include <openssl/ssl.h>
#include <pthread.h>

struct identity {
    EVP_PKEY *key;
    X509 *certificate;
    STACK_OF(X509) * issuers;
};

struct identities {
    struct arena *arena;
    VEC_FIELDS(struct identity);
};

static int context_slot;

static void free_identity(const struct identity *identity)
{
    EVP_PKEY_free(identity->key);
    X509_free(identity->certificate);
    sk_X509_pop_free(identity->issuers, X509_free);
}

static void free_identities(void *context, void *kept, CRYPTO_EX_DATA *all, int slot, long number, void *pointer)
{
    (void)context, (void)all, (void)slot, (void)number, (void)pointer;
    struct identities *identities = kept;
    if (!identities)
        return;
    VEC_EACH (identity, identities)
        free_identity(identity);
    arena_free(identities->arena);
}

static void reserve_slot(void)
{
    context_slot = SSL_CTX_get_ex_new_index(0, NULL, NULL, NULL, free_identities);
}

static bool use(SSL *tls, const struct identity *identity)
{
    return tls && identity->key && identity->certificate &&
           SSL_use_cert_and_key(tls, identity->certificate, identity->key, identity->issuers, true);
}

static bool is_listed(const STACK_OF(X509_NAME) * trusted, const X509 *certificate)
{
    for (int i = 0; i < sk_X509_NAME_num(trusted); i++)
        if (X509_NAME_cmp(sk_X509_NAME_value(trusted, i), X509_get_issuer_name(certificate)) == 0 ||
            X509_NAME_cmp(sk_X509_NAME_value(trusted, i), X509_get_subject_name(certificate)) == 0)
            return true;
    return false;
}

/* A server that names no authority may take any. */
static bool fits(const STACK_OF(X509_NAME) * trusted, const struct identity *identity)
{
    bool found = sk_X509_NAME_num(trusted) <= 0 || is_listed(trusted, identity->certificate);
    for (int i = 0; !found && i < sk_X509_num(identity->issuers); i++)
        found = is_listed(trusted, sk_X509_value(identity->issuers, i));
    return found;
}

static bool has_expired(const struct identity *identity)
{
    return X509_cmp_current_time(X509_get0_notAfter(identity->certificate)) < 0;
}

/* With none that fits we show none: a server that only requests a certificate would refuse a strange one. */
static int choose(SSL *tls, X509 **certificate, EVP_PKEY **key)
{
    const struct identities *identities = SSL_CTX_get_ex_data(SSL_get_SSL_CTX(tls), context_slot);
    const struct identity *best = NULL;
    VEC_EACH (identity, identities)
        if (fits(SSL_get0_peer_CA_list(tls), identity) && (!best || has_expired(best)))
            best = identity;
    if (!best || !use(tls, best))
        return 0;
    X509_up_ref(*certificate = best->certificate);
    EVP_PKEY_up_ref(*key = best->key);
    return 1;
}

static struct identity decode(const struct private_key *stored)
{
    struct der key = stored->key;
    struct identity identity = {d2i_AutoPrivateKey(NULL, &key.bytes, (long)key.length), .issuers = sk_X509_new_null()};
    VEC_EACH (der, &stored->chain) {
        X509 *certificate = d2i_X509(NULL, &(const unsigned char *){der->bytes}, (long)der->length);
        if (der == stored->chain.items)
            identity.certificate = certificate;
        else if (certificate)
            sk_X509_push(identity.issuers, certificate);
    }
    return identity;
}

bool offer_identities(SSL_CTX *context, const struct key_store *store)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!store->keys.count)
        return true;
    pthread_once(&once, reserve_slot);
    struct arena *arena = arena_new();
    struct identities *identities = ARENA_NEW(arena, struct identities, 1);
    identities->arena = arena;
    SSL_CTX_set_ex_data(context, context_slot, identities);
    SSL_CTX_set_client_cert_cb(context, choose);
    SSL *trial = SSL_new(context);
    VEC_EACH (stored, &store->keys) {
        struct identity identity = decode(stored);
        if (use(trial, &identity))
            VEC_PUSH(arena, identities, identity);
        else
            free_identity(&identity);
    }
    SSL_free(trial);
    return identities->count > 0;
}
