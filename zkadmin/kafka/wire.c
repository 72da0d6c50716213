#include "kafka/wire.h"

const char *api_name(enum api_key key)
{
    static const char *const names[API_KEY_COUNT] = {
        [API_LIST_OFFSETS] = "ListOffsets",
        [API_METADATA] = "Metadata",
        [API_SASL_HANDSHAKE] = "SaslHandshake",
        [API_VERSIONS] = "ApiVersions",
        [API_DESCRIBE_CONFIGS] = "DescribeConfigs",
        [API_ALTER_REPLICA_LOG_DIRS] = "AlterReplicaLogDirs",
        [API_DESCRIBE_LOG_DIRS] = "DescribeLogDirs",
        [API_SASL_AUTHENTICATE] = "SaslAuthenticate",
        [API_LIST_GROUPS] = "ListGroups",
        [API_DESCRIBE_GROUPS] = "DescribeGroups",
        [API_OFFSET_FETCH] = "OffsetFetch",
    };
    return names[key];
}

void wire_put(struct wire_writer *writer, int64_t number, size_t size)
{
    char bytes[sizeof number];
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)((uint64_t)number >> 8 * (size - 1 - i));
    text_append(writer->arena, &writer->bytes, bytes, size);
}

static void put_length(struct wire_writer *writer, int64_t length, size_t fixed_size)
{
    if (!writer->flexible) {
        wire_put(writer, length, fixed_size);
        return;
    }
    for (length++; length > 0x7f; length >>= 7)
        wire_put(writer, (length & 0x7f) | 0x80, 1);
    wire_put(writer, length, 1);
}

void wire_put_count(struct wire_writer *writer, int64_t count)
{
    put_length(writer, count, 4);
}

void wire_put_string(struct wire_writer *writer, const char *text)
{
    size_t length = strnlen(text, INT16_MAX);
    put_length(writer, (int64_t)length, 2);
    text_append(writer->arena, &writer->bytes, text, length);
}

void wire_put_tags(struct wire_writer *writer)
{
    if (writer->flexible)
        wire_put(writer, 0, 1);
}

void wire_fail(struct wire_reader *reader, const char *fault)
{
    if (!reader->fault)
        reader->fault = fault;
}

static const unsigned char *take(struct wire_reader *reader, size_t size)
{
    if (size > (size_t)(reader->end - reader->at))
        wire_fail(reader, "it ends too early");
    if (reader->fault)
        return NULL;
    reader->at += size;
    return reader->at - size;
}

static uint64_t take_number(struct wire_reader *reader, size_t size)
{
    const unsigned char *bytes = take(reader, size);
    uint64_t number = 0;
    for (size_t i = 0; bytes && i < size; i++)
        number = number << 8 | bytes[i];
    return number;
}

static int64_t take_varint(struct wire_reader *reader)
{
    uint64_t number = 0;
    for (int shift = 0; shift < 35; shift += 7) {
        uint64_t byte = take_number(reader, 1);
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int64_t)number;
    }
    wire_fail(reader, "a length has too many digits");
    return 0;
}

int16_t wire_int16(struct wire_reader *reader)
{
    return (int16_t)take_number(reader, 2);
}

int32_t wire_int32(struct wire_reader *reader)
{
    return (int32_t)take_number(reader, 4);
}

int64_t wire_int64(struct wire_reader *reader)
{
    return (int64_t)take_number(reader, 8);
}

bool wire_bool(struct wire_reader *reader)
{
    return take_number(reader, 1) != 0;
}

int32_t wire_index(struct wire_reader *reader)
{
    int32_t index = wire_int32(reader);
    if (index < 0)
        wire_fail(reader, "a partition or broker has a negative number");
    return index < 0 ? 0 : index;
}

void wire_skip(struct wire_reader *reader, size_t size)
{
    take(reader, size);
}

void wire_skip_tags(struct wire_reader *reader)
{
    for (size_t left = reader->flexible ? (size_t)take_varint(reader) : 0; wire_next(reader, &left);) {
        take_varint(reader);
        take(reader, (size_t)take_varint(reader));
    }
}

/* -1 for null, and after a fault. */
static int64_t take_length(struct wire_reader *reader, size_t fixed_size)
{
    int64_t length = reader->flexible  ? take_varint(reader) - 1
                     : fixed_size == 2 ? wire_int16(reader)
                                       : wire_int32(reader);
    if (length < -1)
        wire_fail(reader, "a length is negative");
    if (length > reader->end - reader->at)
        wire_fail(reader, "it ends too early");
    return reader->fault ? -1 : length;
}

void wire_skip_string(struct wire_reader *reader)
{
    int64_t length = take_length(reader, 2);
    take(reader, length < 0 ? 0 : (size_t)length);
}

const char *wire_string_or_null(struct wire_reader *reader)
{
    int64_t length = take_length(reader, 2);
    const char *bytes = length < 0 ? NULL : (const char *)take(reader, (size_t)length);
    if (bytes && memchr(bytes, '\0', (size_t)length))
        wire_fail(reader, "a string holds a NUL byte");
    return bytes && !reader->fault ? arena_strndup(reader->arena, bytes, (size_t)length) : NULL;
}

const char *wire_name(struct wire_reader *reader)
{
    const char *name = wire_string_or_null(reader);
    if (!name || !*name)
        wire_fail(reader, "a name is empty");
    return name ? name : "";
}

struct text wire_bytes(struct wire_reader *reader)
{
    size_t length = wire_count(reader);
    const char *bytes = (const char *)take(reader, length);
    return (struct text){.items = arena_strndup(reader->arena, bytes, length), .count = length};
}

size_t wire_count(struct wire_reader *reader)
{
    int64_t count = take_length(reader, 4);
    return count < 0 ? 0 : (size_t)count;
}

bool wire_next(const struct wire_reader *reader, size_t *left)
{
    return !reader->fault && (*left)-- > 0;
}

bool wire_finish(struct wire_reader *reader)
{
    if (reader->at != reader->end)
        wire_fail(reader, "it goes on after its end");
    return !reader->fault;
}
