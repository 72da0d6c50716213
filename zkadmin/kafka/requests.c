#include "kafka/requests.h"

enum { METADATA_WITH_CREATION_FLAG = 4, LOG_DIRS_WITH_CAPACITY = 4 };

static struct wire_writer begin(struct arena *arena, enum api_key key, int newest_of_broker, int newest_of_ours)
{
    return (struct wire_writer){
        .arena = arena, .key = key, .version = newest_of_broker < newest_of_ours ? newest_of_broker : newest_of_ours};
}

struct wire_writer request_api_versions(struct arena *arena)
{
    return begin(arena, API_VERSIONS, 0, 0);
}

struct wire_writer request_sasl_handshake(struct arena *arena, int newest, const char *mechanism)
{
    struct wire_writer request = begin(arena, API_SASL_HANDSHAKE, newest, 1);
    wire_put_string(&request, mechanism);
    return request;
}

struct wire_writer request_sasl_authenticate(struct arena *arena, int newest, const char *token, size_t length)
{
    struct wire_writer request = begin(arena, API_SASL_AUTHENTICATE, newest, 1);
    wire_put_count(&request, (int64_t)length);
    text_append(arena, &request.bytes, token, length);
    return request;
}

struct wire_writer request_metadata(struct arena *arena, int newest, const struct names *topics)
{
    struct wire_writer request = begin(arena, API_METADATA, newest, METADATA_WITH_OFFLINE_REPLICAS);
    /* An older broker would create a topic that we name, if it was deleted a moment ago. */
    if (topics && topics->count && request.version < METADATA_WITH_CREATION_FLAG)
        topics = NULL;
    wire_put_count(&request, topics ? (int64_t)topics->count : -1);
    for (size_t i = 0; topics && i < topics->count; i++)
        wire_put_string(&request, topics->items[i]);
    if (request.version >= METADATA_WITH_CREATION_FLAG)
        wire_put(&request, false, 1);
    return request;
}

struct wire_writer request_full_metadata(struct arena *arena, int newest, const struct names *topics)
{
    if (newest < METADATA_WITH_EPOCHS)
        return request_metadata(arena, newest, topics);
    bool with_ids = newest >= METADATA_WITH_TOPIC_IDS;
    struct wire_writer request =
        begin(arena, API_METADATA, newest, with_ids ? METADATA_WITH_TOPIC_IDS : METADATA_WITH_EPOCHS);
    request.flexible = with_ids;
    wire_put_count(&request, topics ? (int64_t)topics->count : -1);
    for (size_t i = 0; topics && i < topics->count; i++) {
        for (int half = 0; with_ids && half < 2; half++)
            wire_put(&request, 0, 8); /* no topic id */
        wire_put_string(&request, topics->items[i]);
        wire_put_tags(&request);
    }
    wire_put(&request, false, with_ids ? 3 : 1); /* create no topic; tell no rights on the cluster, nor on topics */
    wire_put_tags(&request);
    return request;
}

static size_t end_of_topic(const struct plan *partitions, size_t first)
{
    size_t end = first + 1;
    while (end < partitions->count && text_equal(partitions->items[end].topic, partitions->items[first].topic))
        end++;
    return end;
}

static int64_t count_topics(const struct plan *partitions)
{
    int64_t topics = 0;
    for (size_t i = 0; i < partitions->count; i = end_of_topic(partitions, i))
        topics++;
    return topics;
}

/* `wanted`, unless it is 0, follows each partition. */
static void put_by_topic(struct wire_writer *request, const struct plan *partitions, int64_t wanted)
{
    wire_put_count(request, count_topics(partitions));
    for (size_t i = 0; i < partitions->count;) {
        size_t end = end_of_topic(partitions, i);
        wire_put_string(request, partitions->items[i].topic);
        wire_put_count(request, (int64_t)(end - i));
        for (; i < end; i++) {
            wire_put(request, partitions->items[i].partition, 4);
            if (wanted)
                wire_put(request, wanted, 8);
        }
        wire_put_tags(request);
    }
}

struct wire_writer request_log_dirs(struct arena *arena, int newest, const struct plan *partitions)
{
    bool with_capacity = newest >= LOG_DIRS_WITH_CAPACITY;
    struct wire_writer request =
        begin(arena, API_DESCRIBE_LOG_DIRS, newest, with_capacity ? LOG_DIRS_WITH_CAPACITY : 0);
    request.flexible = with_capacity;
    if (partitions)
        put_by_topic(&request, partitions, 0);
    else
        wire_put_count(&request, -1);
    wire_put_tags(&request);
    return request;
}

struct wire_writer request_offsets(struct arena *arena, const struct plan *partitions, int64_t wanted,
                                   enum offset_asker asker)
{
    struct wire_writer request = begin(arena, API_LIST_OFFSETS, 1, 1);
    wire_put(&request, asker, 4);
    put_by_topic(&request, partitions, wanted);
    return request;
}

struct wire_writer request_offsets_by_time(struct arena *arena, const struct plan *partitions, const int64_t *times_ms)
{
    enum { READ_UNCOMMITTED = 0, ANY_LEADER_EPOCH = -1 };
    struct wire_writer request = begin(arena, API_LIST_OFFSETS, OFFSETS_WITH_EPOCHS, OFFSETS_WITH_EPOCHS);
    wire_put(&request, AS_DEBUGGER, 4);
    wire_put(&request, READ_UNCOMMITTED, 1);
    wire_put_count(&request, count_topics(partitions));
    for (size_t i = 0; i < partitions->count;) {
        size_t end = end_of_topic(partitions, i);
        wire_put_string(&request, partitions->items[i].topic);
        wire_put_count(&request, (int64_t)(end - i));
        for (; i < end; i++) {
            wire_put(&request, partitions->items[i].partition, 4);
            wire_put(&request, ANY_LEADER_EPOCH, 4);
            wire_put(&request, times_ms[i], 8);
        }
    }
    return request;
}

struct wire_writer request_configs(struct arena *arena, enum config_resource kind, const struct names *names,
                                   const char *const *keys)
{
    struct wire_writer request = begin(arena, API_DESCRIBE_CONFIGS, 0, 0);
    int64_t key_count = 0;
    while (keys && keys[key_count])
        key_count++;
    wire_put_count(&request, (int64_t)names->count);
    VEC_EACH (name, names) {
        wire_put(&request, kind, 1);
        wire_put_string(&request, *name);
        wire_put_count(&request, keys ? key_count : -1);
        for (int64_t i = 0; i < key_count; i++)
            wire_put_string(&request, keys[i]);
    }
    return request;
}

struct wire_writer request_group_names(struct arena *arena, int newest)
{
    return begin(arena, API_LIST_GROUPS, newest, 1);
}

struct wire_writer request_group_members(struct arena *arena, int newest, const struct names *groups)
{
    struct wire_writer request = begin(arena, API_DESCRIBE_GROUPS, newest, 1);
    wire_put_count(&request, (int64_t)groups->count);
    VEC_EACH (group, groups)
        wire_put_string(&request, *group);
    return request;
}

struct wire_writer request_group_offsets(struct arena *arena, int newest, const char *group)
{
    struct wire_writer request = begin(arena, API_OFFSET_FETCH, newest, 3);
    wire_put_string(&request, group);
    wire_put_count(&request, -1);
    return request;
}

struct wire_writer request_dir_moves(struct arena *arena, const struct dir_move *moves, size_t count)
{
    struct wire_writer request = begin(arena, API_ALTER_REPLICA_LOG_DIRS, 0, 0);
    struct names paths = {0};
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(arena, &paths, moves[i].path);
    names_sort_unique(&paths);
    wire_put_count(&request, (int64_t)paths.count);
    VEC_EACH (path, &paths) {
        struct plan partitions = {0};
        for (size_t i = 0; i < count; i++)
            if (text_equal(moves[i].path, *path))
                plan_add(arena, &partitions, moves[i].topic, moves[i].partition);
        wire_put_string(&request, *path);
        put_by_topic(&request, &partitions, 0);
    }
    return request;
}
