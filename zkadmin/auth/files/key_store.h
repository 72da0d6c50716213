/* Java's key stores and trust stores. The first bytes tell the format, since a file named .jks often holds PKCS12. */
#pragma once
#include "base/error.h"
#include "base/text.h"
#include "model/client_config.h"

enum { KEY_STORE_LIMIT = 4 * 1000 * 1000 };

struct key_store_source {
    const char *name; /* for messages */
    struct text content;
    const char *password;                                /* may be NULL */
    const char *key_password;                            /* NULL for the same */
    bool with_key;                                       /* each key and its chain; else all certificates */
    const char *password_setting, *key_password_setting; /* where they are set, for messages */
};

/* A trust store gives at least one certificate. A key store may hold no key, as in Java, unless it is PEM. Errors are
 * ERR_INPUT, begin with the name, and hold no secret. */
bool key_store_parse(struct arena *arena, const struct key_store_source *source, struct key_store *out,
                     struct error *err);
