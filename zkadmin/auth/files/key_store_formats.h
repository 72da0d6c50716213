/* What the readers of the three formats share. */
#pragma once
#include "base/error.h"
#include "model/client_config.h"

#include <openssl/x509.h>

struct key_store_source;

struct store_reading {
    struct arena *arena;
    const struct key_store_source *source;
    struct error *err;
    STACK_OF(X509) * certificates;
    VEC(EVP_PKEY *) keys;
    bool needs_key;      /* it is no key store without one */
    bool has_locked_key; /* with another password, which matters only if no key opens */
    int64_t rounds;      /* of hashing passwords, so far */
};

bool read_jks(struct store_reading *reading);
bool read_pkcs12(struct store_reading *reading);
bool read_pem(struct store_reading *reading);

/* These three give false. */
bool store_fail(struct store_reading *reading, const char *cause, const char *hint);
bool store_damaged(struct store_reading *reading, const char *what);
bool store_wrong_password(struct store_reading *reading);

const char *store_key_password(const struct store_reading *reading); /* never NULL */
bool store_add_certificate(struct store_reading *reading, struct der der);
bool store_take_key(struct store_reading *reading, EVP_PKEY *key); /* NULL if it is damaged */
bool store_add_key(struct store_reading *reading, struct der der);
bool store_add_encrypted_key(struct store_reading *reading, const X509_SIG *encrypted);
