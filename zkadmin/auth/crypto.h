/* Random numbers and digests, from OpenSSL. */
#pragma once
#include <stdint.h>

/* On the caller's thread, before any other use of OpenSSL. */
void crypto_set_up(void);
uint64_t crypto_random_number(void);
