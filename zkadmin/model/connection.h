/* How to reach ZooKeeper, and as whom. */
#pragma once
#include "model/identity.h"

#include <stdint.h>

/* What a certificate for another host name leads to. */
enum host_check { HOST_CHECK_REFUSES, HOST_CHECK_OFF };

struct connection {
    const char *hosts;  /* host:port,host:port, as the client library takes them */
    const char *chroot; /* "" or "/kafka" */
    int64_t timeout_ms;
    const char *digest; /* user:password, or NULL */
    struct sasl_login sasl;
    bool sasl_is_optional; /* if the first login fails, we warn and go on without one */
    struct {
        struct pem_files files;        /* either these */
        const char *stores_named_in;   /* or, if this place is given, the stores */
        struct key_store trusted, own; /* as in struct client_config */
        enum host_check host_check;
    } tls;
    void (*warn)(void *context, const char *sentence); /* on the caller's thread */
    void *context;
};

static inline bool connection_has_tls(const struct connection *connection)
{
    return connection->tls.files.ca || connection->tls.stores_named_in;
}

/* The only way to log in to ZooKeeper by SASL with a password. */
static inline struct sasl_login zookeeper_password_login(const char *user, const char *password)
{
    return (struct sasl_login){"DIGEST-MD5", user, password, .service = "zookeeper", .service_host = "zk-sasl-md5"};
}
