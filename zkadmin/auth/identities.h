/* Chooses our certificate as Java does: by the authorities that the server says it trusts. */
#pragma once
#include "model/identity.h"

#include <openssl/types.h>

/* The context keeps a copy. False if the store has keys, and OpenSSL can use none of them. */
bool offer_identities(SSL_CTX *context, const struct key_store *store);
