#include "security/crypto.h"

#include "security/bundle.h"

#include <openssl/provider.h>
#include <openssl/rand.h>
#include <stdbool.h>
#include <stdlib.h>

void crypto_set_up(void)
{
    static bool done;
    if (done)
        return;
    done = true;
    /* We may exit while a thread that we walked away from is in a handshake. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    struct arena *arena = arena_new();
    const char *modules = bundle_folder(arena, "ossl-modules");
    if (modules)
        OSSL_PROVIDER_set_default_search_path(NULL, modules);
    arena_free(arena);
}

uint64_t crypto_random_number(void)
{
    uint64_t number;
    crypto_set_up();
    if (RAND_bytes((unsigned char *)&number, sizeof number) != 1)
        abort();
    return number;
}
