/* A SASL login at a broker. */
#pragma once
#include "kafka/exchange.h"

/* `lifetime_ms` is how long the broker will honour it; 0 for no end. */
bool log_in(struct link *link, const struct sasl_login *login, const struct endpoint *to, int64_t *lifetime_ms);
