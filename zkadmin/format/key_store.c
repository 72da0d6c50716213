#include "format/key_store.h"
#include "format/key_store_formats.h"
#include "security/crypto.h"

#include <openssl/err.h>
#include <openssl/provider.h>

static bool fail(struct store_reading *reading, const char *cause, const char *hint)
{
    error_set(reading->err, ERR_INPUT, "%s: %s", reading->source->name, cause);
    return error_hint(reading->err, "%s", hint);
}

bool store_damaged(struct store_reading *reading, const char *what)
{
    return fail(reading, arena_printf(reading->arena, "cannot read the store: %s", what),
                "check that this is the right file and that it is whole, for example with `keytool -list`");
}

bool store_wrong_password(struct store_reading *reading)
{
    return fail(reading,
                reading->source->password ? "the store's password is wrong, or the file is damaged"
                                          : "the store needs a password",
                arena_printf(reading->arena, "check %s", reading->source->password_setting));
}

bool store_wrong_key_password(struct store_reading *reading)
{
    return fail(reading, "the private key's password is wrong or missing",
                arena_printf(reading->arena, "check %s", reading->source->key_password_setting));
}

bool store_wants_key(const struct store_reading *reading)
{
    return reading->source->with_key && !reading->key;
}

const char *store_key_password(const struct store_reading *reading)
{
    const struct key_store_source *source = reading->source;
    return source->key_password ? source->key_password : source->password ? source->password : "";
}

bool store_add_certificate(struct store_reading *reading, struct der der)
{
    X509 *certificate = d2i_X509(NULL, &der.bytes, (long)der.length);
    return certificate ? sk_X509_push(reading->certificates, certificate) > 0
                       : store_damaged(reading, "a certificate is damaged");
}

bool store_set_key(struct store_reading *reading, struct der der)
{
    reading->key = d2i_AutoPrivateKey(NULL, &der.bytes, (long)der.length);
    return reading->key || store_damaged(reading, "the private key is damaged");
}

static struct der keep(struct arena *arena, unsigned char *bytes, int length)
{
    size_t size = length > 0 ? (size_t)length : 0;
    struct der der = {arena_copy(arena, bytes, size, 1), size};
    OPENSSL_clear_free(bytes, size);
    return der;
}

static void give_certificate(struct store_reading *reading, const X509 *certificate, struct key_store *out)
{
    unsigned char *bytes = NULL;
    int length = i2d_X509(certificate, &bytes);
    VEC_PUSH(reading->arena, &out->certificates, keep(reading->arena, bytes, length));
}

/* Takes out the key's own certificate, or with `child` the one that signed it. */
static X509 *take_next_in_chain(struct store_reading *reading, X509 *child)
{
    for (int i = 0; i < sk_X509_num(reading->certificates); i++) {
        X509 *each = sk_X509_value(reading->certificates, i);
        if (child ? X509_NAME_cmp(X509_get_subject_name(each), X509_get_issuer_name(child)) == 0
                  : X509_check_private_key(each, reading->key) == 1)
            return sk_X509_delete(reading->certificates, i);
    }
    return NULL;
}

static bool give_identity(struct store_reading *reading, struct key_store *out)
{
    if (!reading->key)
        return fail(reading, "the store holds no private key", "give a store of certificates as the trust store");
    for (X509 *certificate = take_next_in_chain(reading, NULL), *issuer; certificate; certificate = issuer) {
        give_certificate(reading, certificate, out);
        bool is_root = X509_NAME_cmp(X509_get_subject_name(certificate), X509_get_issuer_name(certificate)) == 0;
        issuer = is_root ? NULL : take_next_in_chain(reading, certificate);
        X509_free(certificate);
    }
    if (!out->certificates.count)
        return fail(reading, "the store holds no certificate for its private key", "add that certificate");
    PKCS8_PRIV_KEY_INFO *info = EVP_PKEY2PKCS8(reading->key);
    unsigned char *bytes = NULL;
    int length = info ? i2d_PKCS8_PRIV_KEY_INFO(info, &bytes) : 0;
    PKCS8_PRIV_KEY_INFO_free(info);
    out->key = keep(reading->arena, bytes, length);
    return out->key.length || store_damaged(reading, "the private key is damaged");
}

static bool give_trust(struct store_reading *reading, struct key_store *out)
{
    for (int i = 0; i < sk_X509_num(reading->certificates); i++)
        give_certificate(reading, sk_X509_value(reading->certificates, i), out);
    return out->certificates.count ||
           fail(reading, "the store holds no certificate", "add that of the authority which signed the servers' own");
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
    return fail(reading, "it is not a JKS, PKCS12 or PEM store",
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
    bool ok = read_any(&reading) && (source->with_key ? give_identity(&reading, out) : give_trust(&reading, out));
    sk_X509_pop_free(reading.certificates, X509_free);
    EVP_PKEY_free(reading.key);
    ERR_clear_error();
    return ok;
}
