/* PEM. Inside a properties file it has lost its line ends, so OpenSSL's own reader would not find it. */
#include "auth/files/key_store.h"
#include "auth/files/key_store_formats.h"

#include <ctype.h>

#define BEGIN "-----BEGIN "
#define DASHES "-----"

/* Empty if it is not base64. */
static struct der decode_base64(struct arena *arena, const char *at, const char *end)
{
    unsigned char *digits = arena_alloc(arena, (size_t)(end - at) + 1, 1);
    int count = 0;
    for (; at < end; at++)
        if (!isspace((unsigned char)*at))
            digits[count++] = (unsigned char)*at;
    unsigned char *bytes = arena_alloc(arena, (size_t)count + 1, 1);
    int length = EVP_DecodeBlock(bytes, digits, count); /* padding adds zeros, after the end that DER states */
    return (struct der){bytes, length > 0 ? (size_t)length : 0};
}

static bool read_block(struct store_reading *reading, const char *label, struct der der)
{
    if (text_equal(label, "CERTIFICATE"))
        return store_add_certificate(reading, der);
    if (!strstr(label, "PRIVATE KEY") || !reading->source->with_key)
        return true;
    if (!der.length)
        return store_damaged(reading, "the private key is damaged, or encrypted and not PKCS #8");
    if (!text_starts_with(label, "ENCRYPTED"))
        return store_add_key(reading, der);
    X509_SIG *encrypted = d2i_X509_SIG(NULL, &der.bytes, (long)der.length);
    bool ok =
        encrypted ? store_add_encrypted_key(reading, encrypted) : store_damaged(reading, "the private key is damaged");
    X509_SIG_free(encrypted);
    return ok;
}

bool read_pem(struct store_reading *reading)
{
    reading->needs_key = true;
    for (const char *at = reading->source->content.items; (at = strstr(at, BEGIN));) {
        const char *label = at + strlen(BEGIN), *label_end = strstr(label, DASHES);
        at = label_end ? strstr(label_end + strlen(DASHES), DASHES "END ") : NULL;
        if (!at)
            return store_damaged(reading, "a BEGIN line has no END line");
        if (!read_block(reading, arena_strndup(reading->arena, label, (size_t)(label_end - label)),
                        decode_base64(reading->arena, label_end + strlen(DASHES), at)))
            return false;
    }
    return true;
}
