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

static int32_t next_id(int32_t id)
{
    return id % INT32_MAX + 1;
}

static void renew_deadline(struct link *link, int64_t now_ms)
{
    int64_t muted_until_ms = link->signs.throttled_until_ms;
    link->channel.deadline_ms = (muted_until_ms > now_ms ? muted_until_ms : now_ms) + link->channel.patience_ms;
}

static bool send_request(struct link *link, const struct wire_writer *request)
{
    link->last_request = request->key;
    link->correlation_id = next_id(link->correlation_id);
    struct wire_writer head = {.arena = link->channel.arena};
    wire_put(&head, request->key, 2);
    wire_put(&head, request->version, 2);
    wire_put(&head, link->correlation_id, 4);
    wire_put_string(&head, "zkadmin");
    head.flexible = request->flexible; /* the client id keeps its old form */
    wire_put_tags(&head);
    return send_frame(&link->channel, &head.bytes, text_string(&request->bytes), request->bytes.count);
}

static bool receive_answer(struct channel *channel, const struct wire_writer *request, int32_t wanted_id,
                           struct wire_reader *answer)
{
    uint32_t size = 0, id = 0;
    if (!receive_size(channel, &size) || (size >= sizeof id && !receive_number(channel, &id)))
        return false;
    if (id != (uint32_t)wanted_id)
        return channel_fail(channel, ANSWER_INVALID, HINT_NOT_KAFKA, "what came back is not an answer to %s",
                            api_name(request->key));
    size -= sizeof id;
    unsigned char *body = arena_alloc(channel->arena, size, 1);
    if (!channel_receive(channel, body, size))
        return false;
    *answer = (struct wire_reader){channel->arena, body, body + size, request->version, .flexible = request->flexible};
    wire_skip_tags(answer);
    return true;
}

bool exchange_several(struct link *link, const struct wire_writer *requests, size_t count, struct wire_reader *answers)
{
    int32_t id = link->correlation_id;
    int64_t began_ms = clock_steady_ms();
    renew_deadline(link, began_ms);
    for (size_t i = 0; i < count; i++)
        if (!send_request(link, &requests[i]))
            return false;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            renew_deadline(link, began_ms = clock_steady_ms());
        if (!receive_answer(&link->channel, &requests[i], id = next_id(id), &answers[i]))
            return false;
        note_timing(link, began_ms, peek_throttle_ms(answers[i], requests[i].key));
        link_note_answer(link);
    }
    return true;
}

bool exchange(struct link *link, struct wire_writer request, struct wire_reader *answer)
{
    return exchange_several(link, &request, 1, answer);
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
