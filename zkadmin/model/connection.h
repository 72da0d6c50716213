/* How to reach ZooKeeper, and as whom. */
#pragma once
#include <stdint.h>

struct connection {
    const char *hosts;  /* host:port,host:port, as the client library takes them */
    const char *chroot; /* "" or "/kafka" */
    int64_t timeout_ms;
    const char *digest; /* user:password, or NULL */
    struct {
        const char *user, *password;
    } sasl;
    struct {
        const char *ca, *certificate, *key, *key_password;
    } tls;
};
