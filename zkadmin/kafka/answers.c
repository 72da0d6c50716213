#include "kafka/answers.h"

#include "kafka/requests.h"

#include <openssl/evp.h>

/* 9 PB. No broker holds more, and the sum over a thousand brokers still fits. */
#define MOST_BYTES (INT64_C(1) << 53)

enum { THROTTLE_TIME_SIZE = 4, MOST_LOG_DIRS = 1000 };

/* Kafka caps a request quota's delay at the length of its window, which is a second unless someone changed it. */
enum { LONGEST_THROTTLE_MS = 30000 };

int64_t peek_throttle_ms(struct wire_reader reader, enum api_key key)
{
    bool has_it = key == API_DESCRIBE_LOG_DIRS || key == API_DESCRIBE_CONFIGS || key == API_ALTER_REPLICA_LOG_DIRS ||
                  ((key == API_METADATA || key == API_OFFSET_FETCH) && reader.version >= 3) ||
                  (key == API_LIST_OFFSETS && reader.version >= 2) ||
                  ((key == API_LIST_GROUPS || key == API_DESCRIBE_GROUPS) && reader.version >= 1);
    int32_t throttle_ms = has_it ? wire_int32(&reader) : 0;
    return throttle_ms < 0 ? 0 : throttle_ms < LONGEST_THROTTLE_MS ? throttle_ms : LONGEST_THROTTLE_MS;
}

bool decode_api_versions(struct wire_reader *reader, struct api_versions *out)
{
    out->error = wire_int16(reader);
    for (size_t key = 0; key < API_KEY_COUNT; key++)
        out->newest[key] = -1;
    for (size_t left = wire_count(reader); wire_next(reader, &left);) {
        int16_t key = wire_int16(reader), oldest = wire_int16(reader), newest = wire_int16(reader);
        if (key < 0 || oldest < 0 || newest < oldest)
            wire_fail(reader, "a range of versions is impossible");
        else if (key < API_KEY_COUNT)
            out->newest[key] = newest;
    }
    return wire_finish(reader);
}

bool decode_sasl_handshake(struct wire_reader *reader, struct sasl_answer *out)
{
    *out = (struct sasl_answer){.error = wire_int16(reader)};
    for (size_t left = wire_count(reader); wire_next(reader, &left);)
        VEC_PUSH(reader->arena, &out->mechanisms, wire_name(reader));
    return wire_finish(reader);
}

bool decode_sasl_authenticate(struct wire_reader *reader, struct sasl_answer *out)
{
    *out = (struct sasl_answer){.error = wire_int16(reader)};
    out->message = wire_string_or_null(reader);
    out->token = wire_bytes(reader);
    out->lifetime_ms = reader->version >= 1 ? wire_int64(reader) : 0;
    return wire_finish(reader);
}

static struct broker_list read_brokers(struct wire_reader *reader)
{
    size_t count = wire_count(reader);
    if (count > (size_t)(reader->end - reader->at) / sizeof(broker_id))
        wire_fail(reader, "it ends too early");
    if (!count || reader->fault)
        return (struct broker_list){0};
    broker_id *ids = ARENA_NEW(reader->arena, broker_id, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = wire_int32(reader);
    return (struct broker_list){ids, count};
}

/* As Kafka writes it: base64 for URLs, with no padding. NULL for the id of all zeros, which is none. */
static const char *read_topic_id(struct wire_reader *reader)
{
    enum { ID_BYTES = 16, ID_LENGTH = 22 };
    static const unsigned char none[ID_BYTES];
    const unsigned char *bytes = reader->at;
    wire_skip(reader, ID_BYTES);
    if (reader->fault || memcmp(bytes, none, ID_BYTES) == 0)
        return NULL;
    unsigned char text[2 * ID_BYTES];
    EVP_EncodeBlock(text, bytes, ID_BYTES);
    for (size_t i = 0; i < ID_LENGTH; i++)
        text[i] = text[i] == '+' ? '-' : text[i] == '/' ? '_' : text[i];
    return arena_strndup(reader->arena, (const char *)text, ID_LENGTH);
}

static void read_topic_metadata(struct wire_reader *reader, broker_id holder, struct metadata *out)
{
    int16_t error = wire_int16(reader);
    const char *topic = wire_name(reader);
    struct served_topic served = {.name = topic};
    if (reader->version >= METADATA_WITH_TOPIC_IDS)
        served.id = read_topic_id(reader);
    wire_skip(reader, 1); /* is internal */
    if (error == KAFKA_TOPIC_DENIED)
        VEC_PUSH(reader->arena, &out->denied_topics, topic);
    if (error == KAFKA_UNKNOWN_TOPIC)
        VEC_PUSH(reader->arena, &out->unknown_topics, topic);
    for (size_t left = wire_count(reader); wire_next(reader, &left);) {
        wire_skip(reader, 2); /* an error, such as no leader; the lists hold anyway */
        struct served_partition partition = {.id = wire_index(reader)};
        broker_id leader = wire_int32(reader);
        partition.leader = leader < 0 ? NO_BROKER : leader;
        partition.leader_epoch = reader->version >= METADATA_WITH_EPOCHS ? wire_int32(reader) : -1;
        partition.replicas = read_brokers(reader);
        partition.isr = read_brokers(reader);
        VEC_PUSH(reader->arena, &served.partitions, partition);
        if (brokers_contain(partition.replicas, holder))
            plan_add(reader->arena, &out->held, topic, partition.id);
        struct broker_list offline =
            reader->version >= METADATA_WITH_OFFLINE_REPLICAS ? read_brokers(reader) : (struct broker_list){0};
        if (offline.count)
            VEC_PUSH(reader->arena, &out->offline.partitions, (struct offline_partition){topic, partition.id, offline});
        wire_skip_tags(reader);
    }
    if (reader->version >= METADATA_WITH_TOPIC_IDS)
        wire_skip(reader, 4); /* what we may do with it */
    wire_skip_tags(reader);
    if (!error) {
        VEC_PUSH(reader->arena, &out->offline.topics, topic);
        VEC_PUSH(reader->arena, &out->served, served);
    }
}

bool decode_metadata(struct wire_reader *reader, broker_id holder, struct metadata *out)
{
    *out = (struct metadata){0};
    if (reader->version >= 3)
        wire_skip(reader, THROTTLE_TIME_SIZE);
    for (size_t left = wire_count(reader); wire_next(reader, &left);) {
        struct endpoint broker = {.id = wire_index(reader)};
        broker.host = wire_string_or_null(reader);
        broker.port = wire_int32(reader);
        wire_string_or_null(reader); /* the rack */
        wire_skip_tags(reader);
        VEC_PUSH(reader->arena, &out->brokers, broker);
    }
    if (reader->version >= 2)
        out->cluster_id = wire_string_or_null(reader);
    broker_id controller = wire_int32(reader);
    out->controller = controller < 0 ? NO_BROKER : controller;
    for (size_t left = wire_count(reader); wire_next(reader, &left);)
        read_topic_metadata(reader, holder, out);
    if (reader->version >= METADATA_WITH_TOPIC_IDS)
        wire_skip(reader, 4); /* what we may do with the cluster */
    wire_skip_tags(reader);
    return wire_finish(reader);
}

static void read_replicas(struct wire_reader *reader, struct broker_view *out, int64_t *sum)
{
    const char *topic = wire_name(reader);
    for (size_t left = wire_count(reader); wire_next(reader, &left);) {
        struct replica_view replica = {topic, wire_index(reader), .dir = (int32_t)out->dirs.count,
                                       .start_offset = OFFSET_UNKNOWN, .end_offset = OFFSET_UNKNOWN};
        replica.bytes = wire_int64(reader);
        wire_skip(reader, 8); /* offsetLag, which is not the lag behind the leader */
        replica.future = wire_bool(reader);
        wire_skip_tags(reader);
        if (replica.bytes < 0 || replica.bytes > MOST_BYTES - *sum) {
            wire_fail(reader, "a replica has an impossible size");
            return;
        }
        *sum += replica.bytes;
        VEC_PUSH(reader->arena, &out->replicas, replica);
    }
    wire_skip_tags(reader);
}

static void read_capacity(struct wire_reader *reader, struct log_dir *dir)
{
    int64_t total = wire_int64(reader), usable = wire_int64(reader);
    if (total < SIZE_UNKNOWN || usable < SIZE_UNKNOWN)
        wire_fail(reader, "a disk has a negative size");
    /* File systems that have no fixed size claim nothing, or exabytes. */
    if (total <= 0 || total > MOST_BYTES || usable < 0)
        return;
    dir->total_bytes = total;
    dir->usable_bytes = usable < total ? usable : total;
}

static int compare_dirs(const void *left, const void *right)
{
    return strcmp(((const struct log_dir *)left)->path, ((const struct log_dir *)right)->path);
}

static void sort_dirs(struct wire_reader *reader, struct broker_view *broker)
{
    size_t count = broker->dirs.count;
    const struct log_dir *as_told = arena_copy(reader->arena, broker->dirs.items, count, sizeof *as_told);
    int32_t *new_index = ARENA_NEW(reader->arena, int32_t, count);
    VEC_SORT(&broker->dirs, compare_dirs);
    for (size_t i = 0; i < count; i++) {
        const struct log_dir *dir = VEC_SEARCH(&broker->dirs, &as_told[i], compare_dirs);
        new_index[i] = (int32_t)(dir - broker->dirs.items);
        if (i && compare_dirs(&broker->dirs.items[i - 1], &broker->dirs.items[i]) == 0)
            wire_fail(reader, "a log directory is listed twice");
    }
    VEC_EACH (replica, &broker->replicas)
        replica->dir = new_index[replica->dir];
}

bool decode_log_dirs(struct wire_reader *reader, struct broker_view *out, int16_t *error)
{
    int64_t sum = 0;
    wire_skip(reader, THROTTLE_TIME_SIZE);
    *error = 0;
    if (reader->version >= 3)
        *error = wire_int16(reader);
    size_t dirs_left = wire_count(reader);
    if (dirs_left > MOST_LOG_DIRS)
        wire_fail(reader, "it lists more than 1,000 log directories");
    while (wire_next(reader, &dirs_left)) {
        int16_t dir_error = wire_int16(reader);
        struct log_dir dir = {wire_name(reader), dir_error == KAFKA_STORAGE_ERROR, .total_bytes = SIZE_UNKNOWN,
                              .usable_bytes = SIZE_UNKNOWN};
        if (!dir.failed && !*error)
            *error = dir_error;
        for (size_t left = wire_count(reader); wire_next(reader, &left);)
            read_replicas(reader, out, &sum);
        if (reader->version >= 4)
            read_capacity(reader, &dir);
        wire_skip_tags(reader);
        VEC_PUSH(reader->arena, &out->dirs, dir);
    }
    wire_skip_tags(reader);
    sort_dirs(reader, out);
    return wire_finish(reader);
}

static bool read_partition_results(struct wire_reader *reader, bool with_offsets, struct partition_results *out)
{
    *out = (struct partition_results){0};
    for (size_t topics_left = wire_count(reader); wire_next(reader, &topics_left);) {
        const char *topic = wire_name(reader);
        for (size_t left = wire_count(reader); wire_next(reader, &left);) {
            struct partition_result result = {topic, wire_index(reader), .offset = OFFSET_UNKNOWN};
            result.error = wire_int16(reader);
            if (with_offsets) {
                result.timestamp_ms = wire_int64(reader);
                result.offset = wire_int64(reader);
                result.leader_epoch = reader->version >= OFFSETS_WITH_EPOCHS ? wire_int32(reader) : -1;
            }
            if (result.offset < OFFSET_UNKNOWN)
                wire_fail(reader, "an offset is negative");
            VEC_PUSH(reader->arena, out, result);
        }
    }
    return wire_finish(reader);
}

bool decode_offsets(struct wire_reader *reader, struct partition_results *out)
{
    if (reader->version >= 2)
        wire_skip(reader, THROTTLE_TIME_SIZE);
    return read_partition_results(reader, true, out);
}

bool decode_dir_moves(struct wire_reader *reader, struct partition_results *out)
{
    wire_skip(reader, THROTTLE_TIME_SIZE);
    return read_partition_results(reader, false, out);
}

bool decode_configs(struct wire_reader *reader, struct config_results *out)
{
    *out = (struct config_results){0};
    wire_skip(reader, THROTTLE_TIME_SIZE);
    for (size_t results_left = wire_count(reader); wire_next(reader, &results_left);) {
        struct config_result result = {.error = wire_int16(reader)};
        wire_string_or_null(reader); /* the error in words */
        wire_skip(reader, 1);        /* the kind of resource */
        result.name = wire_name(reader);
        for (size_t left = wire_count(reader); wire_next(reader, &left); result.listed++) {
            struct config_entry entry = {.key = wire_name(reader)};
            entry.value = wire_string_or_null(reader);
            wire_skip(reader, 2); /* is read-only; is default, which cannot be trusted */
            bool secret = wire_bool(reader);
            if (entry.value && !secret)
                VEC_PUSH(reader->arena, &result.config.entries, entry);
        }
        VEC_PUSH(reader->arena, out, result);
    }
    return wire_finish(reader);
}
