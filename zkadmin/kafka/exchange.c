#include "kafka/exchange.h"

#include "base/clock.h"
#include "base/units.h"

#include <arpa/inet.h>

#define HINT_NOT_KAFKA "check that a Kafka broker listens at this address, and look in its log"

enum { ANSWER_LIMIT = 100 * 1000 * 1000, TLS_ALERT_START = 0x1503 };

static bool send_frame(struct channel *channel, const struct text *head, const char *body, size_t length)
{
    struct wire_writer frame = {.arena = channel->arena};
    wire_put(&frame, (int64_t)(head->count + length), 4);
    text_append(frame.arena, &frame.bytes, text_string(head), head->count);
    text_append(frame.arena, &frame.bytes, body, length);
    return channel_send(channel, frame.bytes.items, frame.bytes.count);
}

static bool receive_number(struct channel *channel, uint32_t *number)
{
    bool ok = channel_receive(channel, number, sizeof *number);
    *number = ntohl(*number);
    return ok;
}

static bool receive_size(struct channel *channel, uint32_t *size)
{
    if (!receive_number(channel, size))
        return false;
    if (*size >> 16 == TLS_ALERT_START)
        return channel_fail(channel, ANSWER_INVALID, "set security.protocol in --command-config",
                            "this listener expects TLS");
    return *size <= ANSWER_LIMIT ||
           channel_fail(channel, ANSWER_INVALID, HINT_NOT_KAFKA, "an answer claims to have %s, and the limit is %s",
                        bytes_text(channel->arena, *size), bytes_text(channel->arena, ANSWER_LIMIT));
}

void link_note_answer(struct link *link)
{
    link->signs.answered_ms = clock_steady_ms();
    link->signs.answers++;
}

/* Before Kafka 2.0 a quota holds back the answer that tells of it. Later ones answer at once, and then read no request
 * for that long. */
static void note_timing(struct link *link, int64_t sent_ms, int64_t throttle_ms)
{
    int64_t now_ms = clock_steady_ms(), took_ms = now_ms - sent_ms, held_ms = link->signs.throttled_until_ms - sent_ms;
    held_ms = held_ms > throttle_ms ? held_ms : throttle_ms;
    link->latency_ms = took_ms > held_ms ? took_ms - held_ms : 0;
    link->signs.throttled_until_ms = throttle_ms ? now_ms + throttle_ms : 0;
}

bool exchange(struct link *link, struct wire_writer request, struct wire_reader *answer)
{
    struct channel *channel = &link->channel;
    link->last_request = request.key;
    link->correlation_id = link->correlation_id % INT32_MAX + 1;
    struct wire_writer head = {.arena = channel->arena};
    wire_put(&head, request.key, 2);
    wire_put(&head, request.version, 2);
    wire_put(&head, link->correlation_id, 4);
    wire_put_string(&head, "zkadmin");
    head.flexible = request.flexible; /* the client id keeps its old form */
    wire_put_tags(&head);

    uint32_t size = 0, id = 0;
    int64_t sent_ms = clock_steady_ms(), muted_until_ms = link->signs.throttled_until_ms;
    channel->deadline_ms = (muted_until_ms > sent_ms ? muted_until_ms : sent_ms) + channel->patience_ms;
    if (!send_frame(channel, &head.bytes, text_string(&request.bytes), request.bytes.count) ||
        !receive_size(channel, &size) || (size >= sizeof id && !receive_number(channel, &id)))
        return false;
    if (id != (uint32_t)link->correlation_id)
        return channel_fail(channel, ANSWER_INVALID, HINT_NOT_KAFKA, "what came back is not an answer to %s",
                            api_name(request.key));
    size -= sizeof id;
    unsigned char *body = arena_alloc(channel->arena, size, 1);
    if (!channel_receive(channel, body, size))
        return false;
    *answer = (struct wire_reader){channel->arena, body, body + size, request.version, .flexible = request.flexible};
    wire_skip_tags(answer);
    note_timing(link, sent_ms, peek_throttle_ms(*answer, request.key));
    link_note_answer(link);
    return true;
}

bool exchange_invalid(struct link *link, const struct wire_reader *answer)
{
    return channel_fail(&link->channel, ANSWER_INVALID, HINT_NOT_KAFKA, "the answer to %s is invalid: %s",
                        api_name(link->last_request), answer->fault);
}

bool exchange_bare(struct link *link, const char *token, size_t length, struct text *answer)
{
    uint32_t size = 0;
    link->channel.deadline_ms = clock_steady_ms() + link->channel.patience_ms;
    if (!send_frame(&link->channel, &(struct text){0}, token, length))
        return false;
    if (!answer)
        return true;
    if (!receive_size(&link->channel, &size))
        return false;
    link_note_answer(link);
    *answer = (struct text){.items = arena_alloc(link->channel.arena, size + 1, 1), .count = size};
    return channel_receive(&link->channel, answer->items, size);
}
