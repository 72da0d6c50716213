/* A connection that is logged in, and known to lead to the right broker of the right cluster. */
#pragma once
#include "kafka/exchange.h"
#include "kafka/login_gate.h"

/* Shared by all threads, and never changed. */
struct session_settings {
    const char *cluster_id;
    enum security_protocol protocol;
    struct sasl_login sasl;
    SSL_CTX *tls;
    struct login_gate *gate;
};

struct session {
    struct link link;
    const struct session_settings *settings;
    struct endpoint endpoint;
    atomic_bool on_next_listener; /* the endpoint's own is the control plane */
    bool only_greets_tls;         /* in a probe, once TLS has failed: each failure is a line in the broker's log */
    int64_t renew_at_ms;          /* when to log in again; 0 for never */
    int64_t latency_ms;
};

/* Connects if need be, and times a cheap request. An open connection is replaced if it stays silent for much of
 * `timeout_ms`. After a failure the caller closes the channel. */
bool session_prepare(struct session *session, int64_t timeout_ms);
/* The same with no SASL login, so the connection may be closed afterwards. `misled`: after a login, this address was
 * seen to lead to the wrong broker. */
bool session_probe(struct session *session, int64_t timeout_ms, bool misled);
/* NULL asks for all topics. */
bool session_metadata(struct session *session, const struct names *topics, struct metadata *out);
