/* One request and its answer. */
#pragma once
#include "kafka/answers.h"
#include "kafka/channel.h"

struct link {
    struct channel channel;
    struct api_versions versions;
    int32_t correlation_id;
    enum api_key last_request;
};

/* The reader stands at the body of the answer, in the channel's arena. */
bool exchange(struct link *link, struct wire_writer request, struct wire_reader *answer);
/* Fails the channel with the fault that a decoder found. Gives false. */
bool exchange_invalid(struct link *link, const struct wire_reader *answer);
/* A SASL token with no header, as before Kafka 1.0. `answer` is NULL if none will come. */
bool exchange_bare(struct link *link, const char *token, size_t length, struct text *answer);
