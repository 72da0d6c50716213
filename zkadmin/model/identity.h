/* Who we are and whom we trust, for ZooKeeper and for the brokers. */
#pragma once
#include "base/text.h"

struct der {
    const unsigned char *bytes;
    size_t length;
};

struct certificates {
    VEC_FIELDS(struct der);
};

struct private_key {
    struct der key;            /* PKCS #8 */
    struct certificates chain; /* its own comes first */
};

/* What a JKS, PKCS12 or PEM store holds, decrypted. */
struct key_store {
    struct certificates certificates; /* of a trust store */
    VEC(struct private_key) keys;     /* of a key store */
};

struct pem_files {
    const char *ca, *certificate, *key, *key_password;
};

struct sasl_login {
    const char *mechanism; /* as Kafka and Cyrus SASL both spell it; NULL for no login */
    const char *user, *password;
    const char *service, *service_host; /* the server is SERVICE/HOST; NULL for the host that we connect to */
    const char *principal, *key_tab, *ticket_cache, *krb5_conf; /* GSSAPI; NULL for the system's default */
};

static inline bool login_is_kerberos(const struct sasl_login *login)
{
    return text_equal(login->mechanism, "GSSAPI");
}
