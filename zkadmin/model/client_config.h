/* How to reach the brokers, and as whom. */
#pragma once
#include "base/vec.h"
#include "model/brokers.h"
#include "model/identity.h"

/* SASL_SSL is the two bits together. */
enum security_protocol { PROTOCOL_PLAINTEXT, PROTOCOL_SSL, PROTOCOL_SASL_PLAINTEXT, PROTOCOL_SASL_SSL };

struct listener_address {
    const char *host;
    int32_t port;
};

struct endpoint {
    broker_id id;
    const char *host; /* NULL if the broker has no such listener */
    int32_t port;
    enum security_protocol protocol;
    const char *why_none; /* there is no host, or its protocol is not ours, so that it can only be probed */
    /* The listener's name, and the next one with its protocol, in case this one turns out to be the controller's. */
    const char *name;
    struct listener_address next;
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
