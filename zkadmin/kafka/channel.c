#include "kafka/channel.h"

#include "base/clock.h"
#include "kafka/tls.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <unistd.h>

#define HINT_NETWORK "check that this machine can reach that address, or choose another listener with --listener"

/* For each address of a name but the last, so that a dead one leaves time for the others. */
enum { ADDRESS_PATIENCE_MS = 1000 };
/* Firewalls and load balancers forget a connection that is idle, some after a minute, and tell nobody. */
enum { KEEPALIVE_IDLE_S = 30, KEEPALIVE_INTERVAL_S = 5, KEEPALIVE_TRIES = 3 };
/* For the rest of a TLS handshake that we leave. Unread bytes would reset the connection, which old releases log. */
enum { LINGER_MS = 100 };
enum { TLS_ALERT = 21, TLS_HANDSHAKE = 22, TLS_MAJOR_VERSION = 3 };

bool channel_fail(struct channel *channel, enum answer_status status, const char *hint, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    channel->failure = (struct answer){status, arena_vprintf(channel->arena, format, arguments), hint};
    va_end(arguments);
    return false;
}

const char *channel_silence_hint(const struct channel *channel)
{
    return channel->accepted ? "the connection was accepted, so look for a frozen or overloaded broker: a long garbage "
                               "collection, or a stalled disk. A slow one needs a longer --timeout"
                             : HINT_NETWORK;
}

static bool wait_until_ready(struct channel *channel, short events, int64_t deadline_ms)
{
    struct pollfd watched[] = {{.fd = channel->socket, .events = events}, {.fd = channel->stop, .events = POLLIN}};
    for (int64_t left; (left = deadline_ms - clock_steady_ms()) > 0 && !watched[1].revents;)
        if (poll(watched, COUNT_OF(watched), (int)(left < MINUTE_MS ? left : MINUTE_MS)) > 0 && !watched[1].revents)
            return true;
    return channel_fail(channel, ANSWER_TIMED_OUT, channel_silence_hint(channel), "no answer in time");
}

static bool cannot_connect(struct channel *channel, int number)
{
    char text[128];
    return channel_fail(channel, ANSWER_UNREACHABLE, HINT_NETWORK, "cannot connect: %s",
                        strerror_r(number, text, sizeof text));
}

static void set_options(int socket)
{
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_IDLE_S}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPINTVL, &(int){KEEPALIVE_INTERVAL_S}, sizeof(int));
    setsockopt(socket, IPPROTO_TCP, TCP_KEEPCNT, &(int){KEEPALIVE_TRIES}, sizeof(int));
}

static bool connect_to(struct channel *channel, const struct addrinfo *address)
{
    channel->accepted = false;
    channel->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (channel->socket < 0 ||
        (connect(channel->socket, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS))
        return cannot_connect(channel, errno);
    set_options(channel->socket);
    if (!wait_until_ready(channel, POLLOUT,
                          address->ai_next ? clock_steady_ms() + ADDRESS_PATIENCE_MS : channel->deadline_ms))
        return false;
    int number = 0;
    getsockopt(channel->socket, SOL_SOCKET, SO_ERROR, &number, &(socklen_t){sizeof number});
    channel->accepted = !number;
    return !number || cannot_connect(channel, number);
}

static bool fail_as_lost(struct channel *channel)
{
    channel->lost = true;
    return channel_fail(channel, ANSWER_UNREACHABLE, "look for the cause in the broker's log",
                        "the broker closed the connection before its answer was complete");
}

/* After a TLS call that did not finish: whether to call it again. */
static bool wait_for_tls(struct channel *channel, int result)
{
    int kind = SSL_get_error(channel->tls, result);
    if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE)
        return wait_until_ready(channel, kind == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, channel->deadline_ms);
    if (kind != SSL_ERROR_SSL && !tls_awaits_verdict(channel->tls))
        return fail_as_lost(channel);
    channel->tls_failed = true;
    channel->failure = tls_failure(channel->arena, channel->tls);
    return false;
}

static bool start_tls(struct channel *channel, const char *host, SSL_CTX *context)
{
    ERR_clear_error();
    channel->tls = tls_new(context, channel->socket, host);
    if (!channel->tls)
        return channel_fail(channel, ANSWER_UNREACHABLE, HINT_NETWORK, "OpenSSL cannot use this host name");
    for (int result; (result = SSL_connect(channel->tls)) != 1;)
        if (!wait_for_tls(channel, result))
            return channel->lost && channel_fail(channel, ANSWER_UNREACHABLE, HINT_TLS,
                                                 "the broker closed the connection during the TLS handshake");
    return true;
}

bool channel_open(struct channel *channel, const struct endpoint *to, SSL_CTX *tls)
{
    channel->deadline_ms = clock_steady_ms() + channel->patience_ms;
    struct addrinfo *addresses, wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int result = getaddrinfo(to->host, arena_printf(channel->arena, "%d", to->port), &wanted, &addresses);
    if (result != 0)
        return channel_fail(channel, ANSWER_UNREACHABLE, HINT_NETWORK, "cannot look up the host name: %s",
                            gai_strerror(result));
    for (const struct addrinfo *address = addresses; address && !connect_to(channel, address);
         address = address->ai_next)
        channel_close(channel);
    freeaddrinfo(addresses);
    return channel->socket >= 0 && (!tls || start_tls(channel, to->host, tls));
}

void channel_close(struct channel *channel)
{
    /* Without this notice, some releases log a warning for each connection. */
    if (channel->tls && channel->failure.status == ANSWER_OK)
        SSL_shutdown(channel->tls);
    SSL_free(channel->tls);
    if (channel->socket >= 0)
        close(channel->socket);
    channel->tls = NULL;
    channel->socket = -1;
}

static bool transfer(struct channel *channel, char *bytes, size_t length, bool sending)
{
    while (length) {
        size_t done = 0;
        if (channel->tls) {
            ERR_clear_error(); /* SSL_get_error would take what a login left there for its own */
            int result = sending ? SSL_write_ex(channel->tls, bytes, length, &done)
                                 : SSL_read_ex(channel->tls, bytes, length, &done);
            if (result != 1 && !wait_for_tls(channel, result))
                return false;
            if (result == 1 && !sending)
                tls_note_accepted(channel->tls);
        } else {
            ssize_t result =
                sending ? send(channel->socket, bytes, length, MSG_NOSIGNAL) : recv(channel->socket, bytes, length, 0);
            if (result > 0)
                done = (size_t)result;
            else if (result == 0 || errno != EAGAIN)
                return fail_as_lost(channel);
            else if (!wait_until_ready(channel, sending ? POLLOUT : POLLIN, channel->deadline_ms))
                return false;
        }
        bytes += done;
        length -= done;
    }
    return true;
}

static void linger(struct channel *channel)
{
    char rest[4096];
    shutdown(channel->socket, SHUT_WR);
    for (int64_t until_ms = clock_steady_ms() + LINGER_MS;
         wait_until_ready(channel, POLLIN, until_ms) && recv(channel->socket, rest, sizeof rest, 0) > 0;)
        continue;
}

bool channel_greet_tls(struct channel *channel, const struct endpoint *to)
{
    struct text hello = tls_client_hello(channel->arena, to->host);
    unsigned char record[2] = {0};
    if (!hello.count)
        return channel_fail(channel, ANSWER_UNREACHABLE, HINT_NETWORK, "OpenSSL cannot use this host name");
    bool ok = channel_open(channel, to, NULL) && channel_send(channel, hello.items, hello.count) &&
              channel_receive(channel, record, sizeof record) &&
              (((record[0] == TLS_HANDSHAKE || record[0] == TLS_ALERT) && record[1] == TLS_MAJOR_VERSION) ||
               channel_fail(channel, ANSWER_INVALID, HINT_TLS, "what came back is not TLS"));
    if (ok)
        linger(channel);
    channel_close(channel);
    return ok;
}

bool channel_send(struct channel *channel, const void *bytes, size_t length)
{
    return transfer(channel, (char *)bytes, length, true);
}

bool channel_receive(struct channel *channel, void *bytes, size_t length)
{
    return transfer(channel, bytes, length, false);
}
