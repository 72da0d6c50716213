/* The answers to requests.h, decoded into the reader's arena. Each gives false if the reader has a fault. */
#pragma once
#include "kafka/wire.h"
#include "model/client_config.h"
#include "model/view.h"

struct api_versions {
    int16_t error;
    int16_t newest[API_KEY_COUNT]; /* -1 for a request that it lacks */
};

struct sasl_answer {
    int16_t error;
    struct names mechanisms; /* of a handshake; the rest is of SaslAuthenticate */
    const char *message;
    struct text token;
    int64_t lifetime_ms; /* 0 for no end */
};

struct metadata {
    const char *cluster_id; /* NULL before Kafka 0.10.1 */
    struct endpoints brokers;
    broker_id controller;
    struct names denied_topics, unknown_topics;
    struct plan held; /* by the broker that the caller named */
    struct offline_view offline;
    struct served_topics served; /* not sorted */
};

struct partition_result {
    const char *topic;
    int32_t partition;
    int16_t error;
    int64_t offset, timestamp_ms; /* of ListOffsets */
    int32_t leader_epoch;         /* of its later versions; negative if there is none */
};

struct partition_results {
    VEC_FIELDS(struct partition_result);
};

struct config_result {
    const char *name;
    int16_t error;
    size_t listed;        /* its keys, with those that are secret or unset */
    struct config config; /* only its entries */
};

struct config_results {
    VEC_FIELDS(struct config_result);
};

/* The throttle_time_ms with which the answer to that request begins, or 0. */
int64_t peek_throttle_ms(struct wire_reader reader, enum api_key key);
bool decode_api_versions(struct wire_reader *reader, struct api_versions *out);
bool decode_sasl_handshake(struct wire_reader *reader, struct sasl_answer *out);
bool decode_sasl_authenticate(struct wire_reader *reader, struct sasl_answer *out);
bool decode_metadata(struct wire_reader *reader, broker_id holder, struct metadata *out);
/* Fills dirs and replicas. `error` is the first other than a failed directory's. */
bool decode_log_dirs(struct wire_reader *reader, struct broker_view *out, int16_t *error);
bool decode_offsets(struct wire_reader *reader, struct partition_results *out);
bool decode_configs(struct wire_reader *reader, struct config_results *out);
bool decode_dir_moves(struct wire_reader *reader, struct partition_results *out);
