/* Bytes to and from one broker, over TCP or TLS. It blocks, so only that broker's thread uses it. */
#pragma once
#include "model/client_config.h"
#include "model/view.h"

#include <openssl/types.h>
#include <stdatomic.h>

struct channel {
    int socket; /* -1 while it is closed */
    SSL *tls;
    atomic_bool accepted; /* its latest connection was; the caller's thread reads this too */
    int stop;             /* a descriptor that ends every wait once it is readable */
    /* These belong to the task at hand. */
    struct arena *arena;
    int64_t patience_ms; /* for opening it, and for each answer */
    int64_t deadline_ms;
    struct answer failure;
    bool lost;       /* the failure is that the other side closed the connection */
    bool tls_failed; /* the failure is that TLS was refused, by either side */
};

/* `tls` is NULL for plain TCP. */
bool channel_open(struct channel *channel, const struct endpoint *to, SSL_CTX *tls);
/* Whether the other side answers the first message of TLS. That needs no trust and no certificate, and the broker logs
 * no failed login. The channel is closed afterwards. */
bool channel_greet_tls(struct channel *channel, const struct endpoint *to);
void channel_close(struct channel *channel);
bool channel_send(struct channel *channel, const void *bytes, size_t length);
bool channel_receive(struct channel *channel, void *bytes, size_t length);
const char *channel_silence_hint(const struct channel *channel); /* for when the time has run out */
/* Fills `failure`, and gives false. */
bool channel_fail(struct channel *channel, enum answer_status status, const char *hint, const char *format, ...)
    PRINTF_LIKE(4, 5);
