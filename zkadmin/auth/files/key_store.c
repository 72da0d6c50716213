#include "auth/files/key_store.h"
#include "auth/crypto.h"
#include "auth/files/key_store_formats.h"

#include <openssl/err.h>
#include <openssl/provider.h>

enum { LONGEST_CHAIN = 10 }; /* as in Java; it also ends a circle of issuers */

static struct der keep(struct arena *arena, unsigned char *bytes, int length)
{
    size_t size = length > 0 ? (size_t)length : 0;
    struct der der = {arena_copy(arena, bytes, size, 1), size};
    OPENSSL_clear_free(bytes, size);
    return der;
}

static void give_certificate(struct store_reading *reading, const X509 *certificate, struct certificates *out)
{
    unsigned char *bytes = NULL;
    int length = i2d_X509(certificate, &bytes);
    VEC_PUSH(reading->arena, out, keep(reading->arena, bytes, length));
}

static X509 *issuer_of(const struct store_reading *reading, const X509 *child)
{
    if (X509_NAME_cmp(X509_get_subject_name(child), X509_get_issuer_name(child)) == 0)
        return NULL;
    for (int i = 0; i < sk_X509_num(reading->certificates); i++) {
        X509 *each = sk_X509_value(reading->certificates, i);
        if (X509_NAME_cmp(X509_get_subject_name(each), X509_get_issuer_name(child)) == 0)
            return each;
    }
    return NULL;
}

/* It takes the key's own certificate out, since the store may hold the same key again with another. */
static struct certificates take_chain(struct store_reading *reading, const EVP_PKEY *key)
{
    struct certificates chain = {0};
    X509 *own = NULL;
    for (int i = 0; !own && i < sk_X509_num(reading->certificates); i++)
        if (X509_check_private_key(sk_X509_value(reading->certificates, i), key) == 1)
            own = sk_X509_delete(reading->certificates, i);
    for (const X509 *each = own; each && chain.count < LONGEST_CHAIN; each = issuer_of(reading, each))
        give_certificate(reading, each, &chain);
    X509_free(own);
    return chain;
}

static struct der encode_key(struct arena *arena, const EVP_PKEY *key)
{
    PKCS8_PRIV_KEY_INFO *info = EVP_PKEY2PKCS8(key);
    unsigned char *bytes = NULL;
    int length = info ? i2d_PKCS8_PRIV_KEY_INFO(info, &bytes) : 0;
    PKCS8_PRIV_KEY_INFO_free(info);
    return keep(arena, bytes, length);
}

static bool give_keys(struct store_reading *reading, struct key_store *out)
{
    if (!reading->keys.count && reading->has_locked_key)
        return store_fail(reading, "the private key's password is wrong or missing",
                          arena_printf(reading->arena, "check %s", reading->source->key_password_setting));
    if (!reading->keys.count)
        return !reading->needs_key ||
               store_fail(reading, "the store holds no private key", "give a store of certificates as the trust store");
    VEC_EACH (key, &reading->keys) {
        struct private_key found = {encode_key(reading->arena, *key), take_chain(reading, *key)};
        if (!found.key.length)
            return store_damaged(reading, "the private key is damaged");
        if (found.chain.count)
            VEC_PUSH(reading->arena, &out->keys, found);
    }
    return out->keys.count ||
           store_fail(reading, "the store holds no certificate for its private key", "add that certificate");
}

static bool give_trust(struct store_reading *reading, struct key_store *out)
{
    for (int i = 0; i < sk_X509_num(reading->certificates); i++)
        give_certificate(reading, sk_X509_value(reading->certificates, i), &out->certificates);
    return out->certificates.count || store_fail(reading, "the store holds no certificate",
                                                 "add that of the authority which signed the servers' own");
}

static bool read_any(struct store_reading *reading)
{
    const char *start = text_string(&reading->source->content);
    if (text_starts_with(start, "\xfe\xed\xfe\xed"))
        return read_jks(reading);
    if (strstr(start, "-----BEGIN "))
        return read_pem(reading);
    if (*start == (V_ASN1_CONSTRUCTED | V_ASN1_SEQUENCE))
        return read_pkcs12(reading);
    return store_fail(reading, "it is not a JKS, PKCS12 or PEM store",
                      "check that this is the right file; `keytool -importkeystore` converts other kinds to PKCS12");
}

bool key_store_parse(struct arena *arena, const struct key_store_source *source, struct key_store *out,
                     struct error *err)
{
    static OSSL_PROVIDER *legacy; /* Java 8 encrypts PKCS12 with RC2 */
    crypto_set_up();
    if (!legacy)
        legacy = OSSL_PROVIDER_try_load(NULL, "legacy", true);
    *out = (struct key_store){0};
    struct store_reading reading = {arena, source, err, .certificates = sk_X509_new_null()};
    bool ok = read_any(&reading) && (source->with_key ? give_keys(&reading, out) : give_trust(&reading, out));
    sk_X509_pop_free(reading.certificates, X509_free);
    VEC_EACH (key, &reading.keys)
        EVP_PKEY_free(*key);
    ERR_clear_error();
    return ok;
}
