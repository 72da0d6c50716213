#include "kafka/group_answers.h"

/* It may be empty, as the name of a group may be. */
static const char *read_text(struct wire_reader *reader)
{
    const char *text = wire_string_or_null(reader);
    return text ? text : "";
}

static void skip_throttle_time(struct wire_reader *reader, int first_version)
{
    if (reader->version >= first_version)
        wire_int32(reader);
}

bool decode_group_names(struct wire_reader *reader, struct names *names, int16_t *error)
{
    *names = (struct names){0};
    skip_throttle_time(reader, 1);
    *error = wire_int16(reader);
    for (size_t left = wire_count(reader); wire_next(reader, &left);) {
        const char *name = read_text(reader), *protocol = read_text(reader);
        /* A group whose consumers pick their partitions themselves has no protocol. */
        if (!*protocol || text_equal(protocol, "consumer"))
            VEC_PUSH(reader->arena, names, name);
    }
    return wire_finish(reader);
}

/* Clients write these bytes, and the broker does not look at them. So a fault in them is none of the answer. */
static bool read_assignment(struct arena *arena, struct text bytes, struct consumer_group *group)
{
    const unsigned char *start = (const unsigned char *)text_string(&bytes);
    struct wire_reader reader = {.arena = arena, .at = start, .end = start + bytes.count};
    wire_int16(&reader); /* its version: all begin alike */
    for (size_t topics_left = wire_count(&reader); wire_next(&reader, &topics_left);) {
        const char *topic = wire_name(&reader);
        for (size_t left = wire_count(&reader); wire_next(&reader, &left);) {
            int32_t partition = wire_index(&reader);
            if (!reader.fault)
                VEC_PUSH(arena, &group->partitions, (struct group_partition){topic, partition, true, NO_COMMIT});
        }
    }
    return !reader.fault;
}

bool decode_group_members(struct wire_reader *reader, struct consumer_groups *groups)
{
    *groups = (struct consumer_groups){0};
    skip_throttle_time(reader, 1);
    for (size_t groups_left = wire_count(reader); wire_next(reader, &groups_left);) {
        int16_t error = wire_int16(reader);
        struct consumer_group group = {.name = read_text(reader)};
        wire_skip_string(reader); /* its state */
        wire_skip_string(reader); /* the type of its protocol */
        wire_skip_string(reader); /* its assignor */
        for (size_t left = wire_count(reader); wire_next(reader, &left); group.members++) {
            wire_skip_string(reader); /* the member's id */
            wire_skip_string(reader); /* its client id */
            wire_skip_string(reader); /* its host */
            wire_bytes(reader);       /* its subscription */
            /* Only a stable group tells assignments. */
            group.rebalancing |= !read_assignment(reader->arena, wire_bytes(reader), &group);
        }
        if (!error)
            VEC_PUSH(reader->arena, groups, group);
    }
    return wire_finish(reader);
}

bool decode_group_offsets(struct wire_reader *reader, struct consumer_group *group, int16_t *error)
{
    skip_throttle_time(reader, 3);
    for (size_t topics_left = wire_count(reader); wire_next(reader, &topics_left);) {
        const char *topic = read_text(reader);
        for (size_t left = wire_count(reader); wire_next(reader, &left);) {
            struct group_partition read = {.topic = topic, .partition = wire_int32(reader)};
            read.committed = wire_int64(reader);
            wire_skip_string(reader); /* what the consumer stored with it: any bytes */
            /* Kafka takes a commit of any number. */
            if (!wire_int16(reader) && *topic && read.partition >= 0 && read.committed >= 0)
                VEC_PUSH(reader->arena, &group->partitions, read);
        }
    }
    *error = wire_int16(reader);
    return wire_finish(reader);
}
