/* SASL logins, by Cyrus SASL. */
#pragma once
#include "kafka/exchange.h"

/* On the caller's thread, before any login. An ERR_INPUT if the mechanism's plug-in is not installed. */
bool login_set_up(const struct client_config *config, struct error *err);
/* `lifetime_ms` is how long the broker will honour it; 0 for no end. */
bool log_in(struct link *link, const struct sasl_login *login, const struct endpoint *to, int64_t *lifetime_ms);
