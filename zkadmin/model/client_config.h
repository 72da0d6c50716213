/* How to reach the brokers, and as whom. */
#pragma once
#include "base/vec.h"
#include "model/brokers.h"
#include "model/identity.h"

/* SASL_SSL is the two bits together. */
enum security_protocol { PROTOCOL_PLAINTEXT, PROTOCOL_SSL, PROTOCOL_SASL_PLAINTEXT, PROTOCOL_SASL_SSL };

struct endpoint {
    broker_id id;
    const char *host; /* NULL if the broker has no listener that we can use */
    int32_t port;
    enum security_protocol protocol;
    const char *why_none; /* with no host */
};

struct endpoints {
    VEC_FIELDS(struct endpoint);
};

/* Zeroed, it is a plaintext client. */
struct client_config {
    enum security_protocol protocol;
    struct sasl_login sasl;
    struct key_store trusted; /* empty for the system's authorities */
    struct key_store own;     /* empty for no client certificate */
    bool any_host_name;
};

static inline bool protocol_has_tls(enum security_protocol protocol)
{
    return protocol & PROTOCOL_SSL;
}

static inline bool protocol_has_sasl(enum security_protocol protocol)
{
    return protocol & PROTOCOL_SASL_PLAINTEXT;
}
