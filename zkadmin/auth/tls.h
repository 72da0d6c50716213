/* OpenSSL as a client. A context demands a trusted certificate for the host, unless its user sets a verify callback. */
#pragma once
#include "base/error.h"
#include "model/identity.h"

#include <openssl/types.h>

/* It trusts what a Java client with the same stores would trust. `named_in` is for messages. */
SSL_CTX *tls_context_of_stores(const struct key_store *trusted, const struct key_store *own, const char *named_in,
                               struct error *err);
SSL_CTX *tls_context_of_files(const struct pem_files *files, struct error *err);
SSL *tls_new(SSL_CTX *context, int socket, const char *host);
struct text tls_client_hello(struct arena *arena, const char *host); /* the first message; empty on a failure */

bool tls_is_for_other_host(long verdict);
const char *tls_names_in(struct arena *arena, const X509 *certificate); /* the hosts that it is for */
const char *tls_take_reason(void);                                      /* of this thread's failure */
