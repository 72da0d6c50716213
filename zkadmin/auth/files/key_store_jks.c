/* JKS: a list of entries, then a SHA-1 of the password and all of them. Only private keys are encrypted. */
#include "auth/files/key_store.h"
#include "auth/files/key_store_formats.h"
#include "base/utf8.h"

#include <openssl/sha.h>

enum { ENTRY_KEY = 1, ENTRY_CERTIFICATE = 2, DIGEST = SHA_DIGEST_LENGTH };

struct cursor {
    struct der rest;
    bool cut;
};

static struct der take(struct cursor *cursor, size_t length)
{
    cursor->cut |= length > cursor->rest.length;
    struct der taken = {cursor->rest.bytes, cursor->cut ? 0 : length};
    cursor->rest.bytes += taken.length;
    cursor->rest.length -= taken.length;
    return taken;
}

static uint32_t take_number(struct cursor *cursor, size_t size)
{
    struct der bytes = take(cursor, size);
    uint32_t number = 0;
    for (size_t i = 0; i < bytes.length; i++)
        number = number << 8 | bytes.bytes[i];
    return number;
}

static struct der take_sized(struct cursor *cursor, size_t size_of_length)
{
    return take(cursor, take_number(cursor, size_of_length));
}

/* Of the password in big-endian UTF-16, a fixed text, and the data. */
static void hash(struct arena *arena, const char *password, const char *fixed, struct der data, unsigned char *digest)
{
    struct text all = {0};
    size_t count = 0;
    uint16_t *units = utf8_to_utf16(password, &count);
    for (size_t i = 0; units && i < count; i++)
        text_append(arena, &all, (const char[]){(char)(units[i] >> 8), (char)units[i]}, 2);
    free(units);
    text_append(arena, &all, fixed, strlen(fixed));
    text_append(arena, &all, (const char *)data.bytes, data.length);
    SHA1((const unsigned char *)all.items, all.count, digest);
}

/* A salt, the key XORed with a chain of hashes that begins at the salt, and a hash of the key. */
static bool decrypt_key(struct store_reading *reading, const unsigned char *bytes, size_t length)
{
    const char *password = store_key_password(reading);
    size_t size = length - 2 * (size_t)DIGEST;
    unsigned char *key = arena_copy(reading->arena, bytes + DIGEST, size, 1), digest[DIGEST];
    memcpy(digest, bytes, DIGEST);
    for (size_t i = 0; i < size; i++) {
        if (i % DIGEST == 0)
            hash(reading->arena, password, "", (struct der){digest, DIGEST}, digest);
        key[i] ^= digest[i % DIGEST];
    }
    hash(reading->arena, password, "", (struct der){key, size}, digest);
    bool opens = memcmp(digest, bytes + DIGEST + size, DIGEST) == 0;
    reading->has_locked_key |= !opens;
    return !opens || store_add_key(reading, (struct der){key, size});
}

static bool read_key(struct store_reading *reading, struct der der)
{
    enum { LONGEST_KEY = 20000 };
    X509_SIG *wrapped = d2i_X509_SIG(NULL, &der.bytes, (long)der.length);
    const ASN1_OCTET_STRING *data = NULL;
    if (wrapped)
        X509_SIG_get0(wrapped, NULL, &data);
    bool ok = data && data->length > 2 * DIGEST && data->length < LONGEST_KEY
                  ? decrypt_key(reading, data->data, (size_t)data->length)
                  : store_damaged(reading, "the private key is damaged");
    X509_SIG_free(wrapped);
    return ok;
}

static bool read_entry(struct store_reading *reading, struct cursor *cursor, uint32_t version)
{
    uint32_t kind = take_number(cursor, 4), certificates = 1;
    take_sized(cursor, 2); /* the alias */
    take(cursor, 8);       /* the date */
    if (kind == ENTRY_KEY) {
        struct der key = take_sized(cursor, 4);
        certificates = take_number(cursor, 4);
        if (!cursor->cut && reading->source->with_key && !read_key(reading, key))
            return false;
    } else if (kind != ENTRY_CERTIFICATE && !cursor->cut) {
        return store_damaged(reading, "an entry is of an unknown kind");
    }
    for (uint32_t i = 0; i < certificates && !cursor->cut; i++) {
        if (version > 1)
            take_sized(cursor, 2); /* "X.509" */
        struct der certificate = take_sized(cursor, 4);
        /* Of a key's chain, Java trusts only the first. */
        if (!cursor->cut && (i == 0 || reading->source->with_key) && !store_add_certificate(reading, certificate))
            return false;
    }
    return true;
}

bool read_jks(struct store_reading *reading)
{
    const struct key_store_source *source = reading->source;
    if (source->content.count < DIGEST)
        return store_damaged(reading, "it ends too early");
    struct cursor cursor = {.rest = {(const unsigned char *)source->content.items, source->content.count - DIGEST}};
    if (source->password) { /* as in Java, certificates can be read without it */
        unsigned char digest[DIGEST];
        hash(reading->arena, source->password, "Mighty Aphrodite", cursor.rest, digest);
        if (memcmp(digest, cursor.rest.bytes + cursor.rest.length, DIGEST) != 0)
            return store_wrong_password(reading);
    }
    take(&cursor, 4);
    uint32_t version = take_number(&cursor, 4);
    for (uint32_t left = take_number(&cursor, 4); left && !cursor.cut; left--)
        if (!read_entry(reading, &cursor, version))
            return false;
    return !cursor.cut || store_damaged(reading, "it ends too early");
}
