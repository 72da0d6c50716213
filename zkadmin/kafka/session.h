/* A connection that is logged in, and known to lead to the right broker of the right cluster. */
#pragma once
#include "kafka/exchange.h"

/* Shared by all threads, and never changed. */
struct session_settings {
    const char *cluster_id;
    enum security_protocol protocol;
    struct sasl_login sasl;
    SSL_CTX *tls;
};

struct session {
    struct link link;
    const struct session_settings *settings;
    struct endpoint endpoint;
    int64_t renew_at_ms; /* when to log in again; 0 for never */
    int64_t latency_ms;
};

/* Connects if need be, and times a cheap request. After a failure the caller closes the channel. */
bool session_prepare(struct session *session);
/* NULL asks for all topics. */
bool session_metadata(struct session *session, const struct names *topics, struct metadata *out);
