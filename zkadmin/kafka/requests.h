/* The requests that we send. `newest` is the highest version that the broker knows. Lists of partitions are sorted. */
#pragma once
#include "kafka/kafka.h"
#include "kafka/wire.h"

enum {
    METADATA_WITH_OFFLINE_REPLICAS = 5,
    METADATA_WITH_EPOCHS = 7,
    METADATA_WITH_TOPIC_IDS = 10,
    OFFSETS_WITH_EPOCHS = 4,
    OFFSET_FETCH_OF_ALL_TOPICS = 2,
};
enum config_resource { RESOURCE_TOPIC = 2, RESOURCE_BROKER = 4 };
enum offset_wanted { OFFSET_LATEST = -1, OFFSET_EARLIEST = -2, OFFSET_FIRST_WITH_TIME = 1 };
/* Only a leader answers a consumer. A follower answers too if we say that we are debugging. */
enum offset_asker { AS_CONSUMER = -1, AS_DEBUGGER = -2 };

struct wire_writer request_api_versions(struct arena *arena);
struct wire_writer request_sasl_handshake(struct arena *arena, int newest, const char *mechanism);
struct wire_writer request_sasl_authenticate(struct arena *arena, int newest, const char *token, size_t length);
/* NULL asks for all topics. It never creates one. */
struct wire_writer request_metadata(struct arena *arena, int newest, const struct names *topics);
/* The same, with leader epochs and topic ids if the broker has them. */
struct wire_writer request_full_metadata(struct arena *arena, int newest, const struct names *topics);
struct wire_writer request_log_dirs(struct arena *arena, int newest, const struct plan *partitions);
/* `wanted` is an enum offset_wanted, or a time: the first message that is at least that new. */
struct wire_writer request_offsets(struct arena *arena, const struct plan *partitions, int64_t wanted,
                                   enum offset_asker asker);
/* Of leaders and followers: the first message at or after each partition's time. Needs OFFSETS_WITH_EPOCHS. */
struct wire_writer request_offsets_by_time(struct arena *arena, const struct plan *partitions, const int64_t *times_ms);
struct wire_writer request_configs(struct arena *arena, enum config_resource kind, const struct names *names,
                                   const char *const *keys);
struct wire_writer request_group_names(struct arena *arena, int newest);
struct wire_writer request_group_members(struct arena *arena, int newest, const struct names *groups);
struct wire_writer request_group_offsets(struct arena *arena, int newest, const char *group); /* of all topics */
struct wire_writer request_dir_moves(struct arena *arena, const struct dir_move *moves, size_t count);
