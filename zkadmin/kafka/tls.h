/* OpenSSL, set up to trust what a Java client with the same stores would trust. */
#pragma once
#include "model/client_config.h"
#include "model/view.h"

#include <openssl/types.h>

#define HINT_CLIENT_CERTIFICATE "check ssl.keystore.location in --command-config, and look in the broker's log"

SSL_CTX *tls_context_new(const struct client_config *config, struct error *err);
SSL *tls_new(SSL_CTX *context, int socket, const char *host);
struct answer tls_failure(struct arena *arena, const SSL *tls); /* after SSL_ERROR_SSL */
