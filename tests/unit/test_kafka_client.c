/* The client's deadlines and its probe, against sockets on loopback that say little or nothing. */
#include "unit.h"

#include "kafka/kafka.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <unistd.h>

/* One that listens takes connections and never answers, as a frozen broker does. The other kind refuses them. */
static int open_port(bool listens, int32_t *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    EXPECT(descriptor >= 0 && !bind(descriptor, (struct sockaddr *)&address, sizeof address) &&
               (!listens || !listen(descriptor, 9)) &&
               !getsockname(descriptor, (struct sockaddr *)&address, &(socklen_t){sizeof address}),
           "a port");
    *port = ntohs(address.sin_port);
    return descriptor;
}

TEST(a_frozen_broker_is_waited_for_once)
{
    struct endpoint each[] = {{1, .host = "127.0.0.1"}, {2, .host = "127.0.0.1"}, {3, .why_none = "it has none"}};
    int frozen = open_port(true, &each[0].port), closed = open_port(false, &each[1].port);
    struct error err;
    struct kafka *kafka = kafka_open(NULL, NULL, &err);
    struct question question = {VIEW_OFFSETS, .timeout_ms = 200};
    const struct cluster_view *view = kafka_ask(arena, kafka, &(struct endpoints){each, 1, 1}, &question);
    EXPECT_NUMBER(view_broker(view, 1)->log_dirs_answer.status, ANSWER_TIMED_OUT, "at first");

    /* If it were waited for, its thread would give up before this deadline, and the broker would see it reconnect. */
    question.timeout_ms = 60000;
    view = kafka_ask(arena, kafka, &(struct endpoints){each, 3, 3}, &question);
    EXPECT_NUMBER(view_broker(view, 1)->answer.status, ANSWER_TIMED_OUT, "frozen");
    EXPECT_NUMBER(view_broker(view, 2)->answer.status, ANSWER_UNREACHABLE, "closed");
    EXPECT_NUMBER(view_broker(view, 3)->answer.status, ANSWER_NO_LISTENER, "no listener");
    EXPECT(!view_is_complete(arena, view, 0, &err) && strstr(err.message, "; broker 3: it has none"), "%s",
           err.message);
    kafka_close(kafka);
    size_t connections = 0;
    for (int connection; (connection = accept(frozen, NULL, NULL)) >= 0; connections++)
        close(connection);
    EXPECT(connections <= 1, "%zu connections", connections);
    close(frozen);
    close(closed);
}

/* Answers the first bytes of each connection with `reply`, and then listens on. With no reply it hangs up. */
struct greeter {
    const unsigned char *reply;
    size_t length;
    int socket;
    pthread_t thread;
    size_t connections, later_bytes;
};

static void *greet(void *argument)
{
    enum { ID_IN_ANSWER = 4, ID_IN_REQUEST = 8, ID_SIZE = 4 };
    struct greeter *greeter = argument;
    for (int connection; (connection = accept(greeter->socket, NULL, NULL)) >= 0; close(connection)) {
        unsigned char request[4096], reply[64];
        greeter->connections++;
        if (read(connection, request, sizeof request) <= 0 || !greeter->reply)
            continue;
        memcpy(reply, greeter->reply, greeter->length);
        memcpy(reply + ID_IN_ANSWER, request + ID_IN_REQUEST, ID_SIZE);
        send(connection, reply, greeter->length, MSG_NOSIGNAL);
        for (ssize_t count; (count = read(connection, request, sizeof request)) > 0;)
            greeter->later_bytes += (size_t)count;
    }
    return NULL;
}

static void start_greeter(struct greeter *greeter, int32_t *port)
{
    greeter->socket = open_port(true, port);
    fcntl(greeter->socket, F_SETFL, 0);
    pthread_create(&greeter->thread, NULL, greet, greeter);
}

static void stop_greeter(struct greeter *greeter)
{
    shutdown(greeter->socket, SHUT_RDWR);
    pthread_join(greeter->thread, NULL);
    close(greeter->socket);
}

TEST(a_probe_needs_no_login_and_no_trust)
{
    /* Produce up to version 10, and Metadata up to 12. */
    const unsigned char versions[] = {0, 0, 0, 22, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 10, 0, 3, 0, 0, 0, 12};
    const unsigned char server_hello[] = {22, 3, 3, 0, 4, 2, 0, 0, 0}, web_page[] = "HTTP/1.1 400 Bad Request";
    const struct {
        const unsigned char *reply;
        size_t length;
        enum security_protocol protocol;
        bool alive;
        int32_t release;
    } rows[] = {
        {versions, sizeof versions, PROTOCOL_SASL_PLAINTEXT, true, 307},
        {server_hello, sizeof server_hello, PROTOCOL_SASL_SSL, true, 0},
        {server_hello, sizeof server_hello, PROTOCOL_SSL, true, 0},
        {web_page, sizeof web_page, PROTOCOL_SSL, false, 0},
        {web_page, sizeof web_page, PROTOCOL_SASL_PLAINTEXT, false, 0},
        {NULL, 0, PROTOCOL_SSL, false, 0},
        {NULL, 0, PROTOCOL_SASL_PLAINTEXT, false, 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct greeter greeter = {rows[i].reply, .length = rows[i].length};
        struct endpoint endpoint = {1, "127.0.0.1", .protocol = rows[i].protocol, .why_none = "it needs a login"};
        struct endpoints one = {&endpoint, 1, 1};
        start_greeter(&greeter, &endpoint.port);
        struct kafka *kafka = kafka_open(NULL, NULL, &(struct error){0});
        const struct broker_view *asked =
            kafka_ask(arena, kafka, &one, &(struct question){.timeout_ms = 5000})->brokers.items;
        EXPECT(asked->answer.status == ANSWER_NO_LISTENER && view_wants_login(asked), "row %zu: a question", i);
        struct question probe = {.timeout_ms = 5000, .probe = true};
        const struct broker_view *seen[] = {kafka_ask(arena, kafka, &one, &probe)->brokers.items,
                                            kafka_ask(arena, kafka, &one, &probe)->brokers.items,
                                            kafka_probe_listeners(arena, kafka, &one, 5000)};
        for (size_t j = 0; j < COUNT_OF(seen); j++)
            EXPECT(seen[j]->alive == rows[i].alive && seen[j]->release == rows[i].release && view_wants_login(seen[j]),
                   "row %zu, probe %zu: alive %d, release %d", i, j, seen[j]->alive, seen[j]->release);
        stop_greeter(&greeter);
        EXPECT(!kafka_ask(arena, kafka, &one, &probe)->brokers.items->alive, "row %zu: after its end", i);
        EXPECT_NUMBER(greeter.connections, COUNT_OF(seen), "connections");
        EXPECT_NUMBER(greeter.later_bytes, 0, "bytes after the greeting");
        kafka_close(kafka);
    }
}

TEST(a_frozen_broker_fails_a_probe)
{
    struct endpoint each[] = {{1, "127.0.0.1", .protocol = PROTOCOL_PLAINTEXT},
                              {2, "127.0.0.1", .protocol = PROTOCOL_SSL, .why_none = "it needs TLS"}};
    int frozen = open_port(true, &each[0].port);
    each[1].port = each[0].port;
    struct kafka *kafka = kafka_open(NULL, NULL, &(struct error){0});
    const struct cluster_view *view =
        kafka_ask(arena, kafka, &(struct endpoints){each, 2, 2}, &(struct question){.timeout_ms = 200, .probe = true});
    VEC_EACH (broker, &view->brokers)
        EXPECT(!broker->alive && broker->answer.status == ANSWER_TIMED_OUT, "broker %d", broker->id);
    kafka_close(kafka);
    close(frozen);
}
