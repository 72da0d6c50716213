/* Making the client library's handle. There are three kinds of that library: Debian's has neither SASL nor TLS,
 * Apache's may have either but not both at once, and our own (scripts/dev/build-zookeeper-client) has all. */
#pragma once
#include "zk/secure.h"

/* These come before the first handle. Each refuses what the library cannot do, and credentials that it cannot use. */
bool handle_set_up_login(const struct connection *connection, struct error *err);
bool handle_set_up_tls(const struct connection *connection, SSL_CTX **tls, struct error *err); /* NULL if not needed */
void handle_set_up_library(void);

/* Tries the hosts in their order. Blocks while names resolve. NULL, with errno set, if it cannot even begin. */
zhandle_t *handle_new(struct arena *arena, const struct connection *connection, struct secure *secure,
                      watcher_fn on_event, void *context);
