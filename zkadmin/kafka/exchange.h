/* One request and its answer. */
#pragma once
#include "kafka/answers.h"
#include "kafka/channel.h"

#include <stdatomic.h>

/* What a broker has shown of itself. The caller's thread reads it while the broker's thread is still waiting. */
struct signs_of_life {
    _Atomic int64_t answers, answered_ms;
    _Atomic int64_t throttled_until_ms; /* a request quota holds back its answers */
    _Atomic int32_t release;
};

struct link {
    struct channel channel;
    struct api_versions versions;
    int32_t correlation_id;
    enum api_key last_request;
    int64_t latency_ms; /* of that request, less what a quota added */
    struct signs_of_life signs;
    bool has_logged_in; /* on this connection or an earlier one */
};

void link_note_answer(struct link *link);
/* The reader stands at the body of the answer, in the channel's arena. */
bool exchange(struct link *link, struct wire_writer request, struct wire_reader *answer);
/* In one round trip. The requests must be small: no answer is read until all are sent. */
bool exchange_several(struct link *link, const struct wire_writer *requests, size_t count, struct wire_reader *answers);
/* Fails the channel with the fault that a decoder found. Gives false. */
bool exchange_invalid(struct link *link, const struct wire_reader *answer);
/* A SASL token with no header, as before Kafka 1.0. `answer` is NULL if none will come. */
bool exchange_bare(struct link *link, const char *token, size_t length, struct text *answer);
