/* Cyrus SASL as a client. ZooKeeper's sessions and the brokers' share it, so nobody calls sasl_done. */
#pragma once
#include "base/error.h"
#include "model/identity.h"

#include <sasl/sasl.h>

/* On the caller's thread, before any login. An ERR_INPUT if the mechanism's plug-in is not installed. */
bool login_set_up(const struct sasl_login *login, struct error *err);
struct sasl_login login_copy(struct arena *arena, struct sasl_login login);

/* They borrow `login`. `on_log` may be NULL. */
sasl_callback_t *login_callbacks(struct arena *arena, const struct sasl_login *login, sasl_log_t *on_log,
                                 void *context);
/* Gives SASL's code. `ticket` is that of kerberos_acquire, or NULL; it and the callbacks must outlive `out`. */
int login_begin(const struct sasl_login *login, const char *host, const sasl_callback_t *callbacks, void *ticket,
                sasl_conn_t **out);
