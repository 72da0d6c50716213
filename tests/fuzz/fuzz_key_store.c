/* A store that is taken gives certificates, or keys that each have one. No error shows a password.
 * The seeds' keys were made for the tests, and protect nothing. */
#include "auth/files/key_store.h"
#include "fuzz.h"

static bool try_with(struct arena *arena, const struct text *input, const char *password, bool with_key)
{
    struct error err = {0};
    struct key_store store;
    struct key_store_source source = {FUZZ_FILE,           *input, password, "key-s3cret", with_key, "the password",
                                      "the key's password"};
    if (!fuzz_file_taken(key_store_parse(arena, &source, &store, &err), &err)) {
        PROMISE(!strstr(err.message, "s3cret") && !strstr(err.hint, "s3cret"));
        return false;
    }
    PROMISE(with_key ? store.certificates.count == 0 : store.certificates.count > 0 && store.keys.count == 0);
    VEC_EACH (key, &store.keys)
        PROMISE(key->key.length > 0 && key->chain.count > 0);
    return true;
}

bool fuzz_one(struct arena *arena, const struct text *input)
{
    /* Without the store's password no checksum is verified, so damage reaches what lies behind it. */
    bool unchecked = try_with(arena, input, NULL, true), checked = try_with(arena, input, "store-s3cret", false);
    return unchecked || checked;
}
