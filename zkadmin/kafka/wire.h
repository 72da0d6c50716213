/* The types of Kafka's protocol. "Flexible" versions have varint lengths, and tagged fields after each structure. */
#pragma once
#include "base/text.h"

#include <stdint.h>

enum api_key {
    API_PRODUCE = 0,
    API_FETCH = 1,
    API_LIST_OFFSETS = 2,
    API_METADATA = 3,
    API_LEADER_AND_ISR = 4,
    API_OFFSET_FETCH = 9,
    API_DESCRIBE_GROUPS = 15,
    API_LIST_GROUPS = 16,
    API_SASL_HANDSHAKE = 17,
    API_VERSIONS = 18,
    API_ADD_PARTITIONS_TO_TXN = 24,
    API_DESCRIBE_CONFIGS = 32,
    API_ALTER_REPLICA_LOG_DIRS = 34,
    API_DESCRIBE_LOG_DIRS = 35,
    API_SASL_AUTHENTICATE = 36,
    API_KEY_COUNT,
};

enum kafka_error {
    KAFKA_UNKNOWN_TOPIC = 3,
    KAFKA_REPLICA_NOT_AVAILABLE = 9,
    KAFKA_COORDINATOR_LOADING = 14,
    KAFKA_COORDINATOR_NOT_AVAILABLE = 15,
    KAFKA_NOT_COORDINATOR = 16,
    KAFKA_INVALID_TOPIC = 17,
    KAFKA_TOPIC_DENIED = 29,
    KAFKA_GROUP_DENIED = 30,
    KAFKA_CLUSTER_DENIED = 31,
    KAFKA_INVALID_REQUEST = 42,
    KAFKA_STORAGE_ERROR = 56,
    KAFKA_LOG_DIR_NOT_FOUND = 57,
};

const char *api_name(enum api_key key); /* of a request that we send */

/* The body of a request. */
struct wire_writer {
    struct arena *arena;
    enum api_key key;
    int version;
    bool flexible;
    struct text bytes;
};

void wire_put(struct wire_writer *writer, int64_t number, size_t size);
void wire_put_count(struct wire_writer *writer, int64_t count); /* -1 is null */
void wire_put_string(struct wire_writer *writer, const char *text);
void wire_put_tags(struct wire_writer *writer);

/* The first fault is kept. After it every getter gives zero or "", and every loop ends. */
struct wire_reader {
    struct arena *arena;
    const unsigned char *at, *end;
    int version;
    bool flexible;
    const char *fault;
};

void wire_fail(struct wire_reader *reader, const char *fault);
int16_t wire_int16(struct wire_reader *reader);
int32_t wire_int32(struct wire_reader *reader);
int64_t wire_int64(struct wire_reader *reader);
bool wire_bool(struct wire_reader *reader);
int32_t wire_index(struct wire_reader *reader); /* a partition or a broker: not negative */
void wire_skip(struct wire_reader *reader, size_t size);
void wire_skip_tags(struct wire_reader *reader);
void wire_skip_string(struct wire_reader *reader);
const char *wire_string_or_null(struct wire_reader *reader);
const char *wire_name(struct wire_reader *reader); /* neither null nor empty */
struct text wire_bytes(struct wire_reader *reader);
/* for (size_t left = wire_count(reader); wire_next(reader, &left);) */
size_t wire_count(struct wire_reader *reader);
bool wire_next(const struct wire_reader *reader, size_t *left);
bool wire_finish(struct wire_reader *reader); /* no fault, and nothing left over */
