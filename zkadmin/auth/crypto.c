#include "auth/crypto.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <stdlib.h>

void crypto_set_up(void)
{
    /* We may exit while a thread that we walked away from is in a handshake. */
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
}

uint64_t crypto_random_number(void)
{
    uint64_t number;
    crypto_set_up();
    if (RAND_bytes((unsigned char *)&number, sizeof number) != 1)
        abort();
    return number;
}
