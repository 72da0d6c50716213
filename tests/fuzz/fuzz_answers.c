/* The first byte names the request, the second its version, and the rest is the body of the answer.
 * What a broker tells of its logs can be found again, and adds up. */
#include "fuzz.h"
#include "kafka/answers.h"
#include "kafka/group_answers.h"

static bool try_log_dirs(struct wire_reader *reader)
{
    struct broker_view broker = {.id = 1};
    int16_t error;
    if (!decode_log_dirs(reader, &broker, &error))
        return false;
    broker_view_settle(&broker);
    struct cluster_view view = {.brokers = {&broker, 1, 1}};
    view_settle(reader->arena, &view);
    int64_t sum = 0;
    VEC_EACH (replica, &broker.replicas) {
        const char *topic = replica->topic;
        PROMISE(replica->bytes >= 0 && replica->dir >= 0 && (size_t)replica->dir < broker.dirs.count);
        PROMISE((replica->future ? view_future_replica : view_replica)(&broker, topic, replica->partition) == replica);
        PROMISE(replica->future || view_partition(&view, topic, replica->partition)->bytes == replica->bytes);
        sum += replica->bytes;
    }
    VEC_EACH (dir, &broker.dirs) {
        PROMISE(dir->usable_bytes <= dir->total_bytes && (dir->usable_bytes < 0) == (dir->total_bytes < 0));
        sum -= dir->replica_bytes;
    }
    PROMISE(sum == 0);
    return true;
}

static bool names_partitions(const struct consumer_group *group)
{
    VEC_EACH (read, &group->partitions)
        PROMISE(*read->topic && read->partition >= 0 && (read->committed >= 0 || read->assigned));
    return true;
}

static bool try_group_members(struct wire_reader *reader)
{
    struct consumer_groups groups;
    if (!decode_group_members(reader, &groups))
        return false;
    VEC_EACH (group, &groups)
        PROMISE(group->name && group->members >= 0 && names_partitions(group));
    return true;
}

static bool try_group_offsets(struct wire_reader *reader)
{
    struct consumer_group group = {0};
    return decode_group_offsets(reader, &group, &(int16_t){0}) && names_partitions(&group);
}

static bool decode(enum api_key key, struct wire_reader *reader)
{
    switch (key) {
    case API_VERSIONS:
        return decode_api_versions(reader, &(struct api_versions){0});
    case API_SASL_HANDSHAKE:
        return decode_sasl_handshake(reader, &(struct sasl_answer){0});
    case API_SASL_AUTHENTICATE:
        return decode_sasl_authenticate(reader, &(struct sasl_answer){0});
    case API_METADATA:
        return decode_metadata(reader, 1, &(struct metadata){0});
    case API_LIST_OFFSETS:
        return decode_offsets(reader, &(struct partition_results){0});
    case API_DESCRIBE_CONFIGS:
        return decode_configs(reader, &(struct config_results){0});
    case API_ALTER_REPLICA_LOG_DIRS:
        return decode_dir_moves(reader, &(struct partition_results){0});
    case API_LIST_GROUPS:
        return decode_group_names(reader, &(struct names){0}, &(int16_t){0});
    case API_DESCRIBE_GROUPS:
        return try_group_members(reader);
    case API_OFFSET_FETCH:
        return try_group_offsets(reader);
    default:
        reader->flexible = reader->version >= 2;
        return try_log_dirs(reader);
    }
}

bool fuzz_one(struct arena *arena, const struct text *input)
{
    const unsigned char *bytes = (const unsigned char *)input->items;
    if (input->count < 2)
        return false;
    /* A copy with no NUL after it, so that reading one byte too far is seen. */
    const unsigned char *body = arena_copy(arena, bytes + 2, input->count - 2, 1);
    struct wire_reader reader = {arena, body, body + input->count - 2, .version = bytes[1] % 6};
    bool ok = decode(bytes[0], &reader);
    PROMISE(ok == !reader.fault && reader.at <= reader.end);
    return ok;
}
