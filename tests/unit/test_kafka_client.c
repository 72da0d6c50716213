/* The client's deadlines, against sockets on loopback that nobody serves. */
#include "unit.h"

#include "kafka/kafka.h"

#include <netinet/in.h>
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
