/* TLS to a broker, and why it failed. */
#pragma once
#include "auth/tls.h"
#include "model/client_config.h"
#include "model/view.h"

#define HINT_TLS "check that this listener speaks TLS 1.2 or later, and look in the broker's log"

SSL_CTX *tls_context_for_brokers(const struct client_config *config, struct error *err);
/* The broker asked for our certificate and has sent no data since. In TLS 1.3 it refuses only after the handshake. */
bool tls_awaits_verdict(const SSL *tls);
void tls_note_accepted(SSL *tls);
struct answer tls_failure(struct arena *arena, const SSL *tls);
