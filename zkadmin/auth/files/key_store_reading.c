/* What the readers of the three formats call, to hand over what they find. */
#include "auth/files/key_store_formats.h"

#include "auth/files/key_store.h"

bool store_fail(struct store_reading *reading, const char *cause, const char *hint)
{
    error_set(reading->err, ERR_INPUT, "%s: %s", reading->source->name, cause);
    return error_hint(reading->err, "%s", hint);
}

bool store_damaged(struct store_reading *reading, const char *what)
{
    return store_fail(reading, arena_printf(reading->arena, "cannot read the store: %s", what),
                      "check that this is the right file and that it is whole, for example with `keytool -list`");
}

bool store_wrong_password(struct store_reading *reading)
{
    return store_fail(reading,
                      reading->source->password ? "the store's password is wrong, or the file is damaged"
                                                : "the store needs a password",
                      arena_printf(reading->arena, "check %s", reading->source->password_setting));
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

bool store_take_key(struct store_reading *reading, EVP_PKEY *key)
{
    if (!key)
        return store_damaged(reading, "the private key is damaged");
    VEC_PUSH(reading->arena, &reading->keys, key);
    return true;
}

bool store_add_key(struct store_reading *reading, struct der der)
{
    return store_take_key(reading, d2i_AutoPrivateKey(NULL, &der.bytes, (long)der.length));
}
