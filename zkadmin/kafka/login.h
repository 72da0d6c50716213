/* A SASL login at a broker. */
#pragma once
#include "kafka/exchange.h"
#include "kafka/login_gate.h"

/* `lifetime_ms` is how long the broker will honour it; 0 for no end. */
bool log_in(struct link *link, const struct sasl_login *login, struct login_gate *gate, const char *host,
            int64_t *lifetime_ms);
