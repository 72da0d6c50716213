/* After the header come records: an Adler-32 in 8 bytes, a length, the transaction, and the byte 'B'. Zeros pad the
 * file. From 3.6 a digest follows each transaction; it is passed over. */
#include "zkfiles/txn_log.h"

#include <errno.h>
#include <zlib.h>

enum {
    RECORD_HEAD_SIZE = 12,
    TXN_HEADER_SIZE = 32,
    END_OF_RECORD = 'B',
    WINDOW_SIZE = 256 * 1024,
    LONGEST_RECORD = 256 * 1024 * 1024, /* jute.maxbuffer is 1 MiB unless raised, and never near this */
};

enum txn_type {
    TXN_CLOSE_SESSION = -11,
    TXN_CREATE_SESSION = -10,
    TXN_ERROR = -1,
    TXN_CREATE = 1,
    TXN_DELETE = 2,
    TXN_SET_DATA = 5,
    TXN_SET_ACL = 7,
    TXN_CHECK = 13,
    TXN_MULTI = 14,
    TXN_CREATE2 = 15,
    TXN_RECONFIG = 16,
    TXN_CREATE_CONTAINER = 19,
    TXN_DELETE_CONTAINER = 20,
    TXN_CREATE_TTL = 21,
};

/* Whether `size` bytes are in the window. It grows only as bytes arrive, whatever a broken length asks for. */
static bool fill(struct txn_log *log, size_t size)
{
    while (log->end - log->start < size && !feof(log->stream) && !log->read_errno) {
        if (log->start > 0)
            memmove(log->window, log->window + log->start, log->end - log->start);
        log->end -= log->start;
        log->start = 0;
        if (log->end == log->capacity) {
            size_t larger = log->capacity ? 2 * log->capacity : WINDOW_SIZE;
            log->window = arena_grow(log->arena, log->window, log->capacity, larger);
            log->capacity = larger;
        }
        log->end += fread(log->window + log->end, 1, log->capacity - log->end, log->stream);
        if (ferror(log->stream))
            log->read_errno = errno ? errno : EIO;
    }
    return log->end - log->start >= size;
}

static void advance(struct txn_log *log, size_t size)
{
    log->start += size;
    log->offset += (int64_t)size;
}

static struct jute unread(const struct txn_log *log)
{
    return (struct jute){.at = log->window + log->start, .end = log->window + log->end};
}

/* The length of the transaction in the record that begins here, or 0 if there is no sound one. */
static size_t sound_length(struct txn_log *log)
{
    if (!fill(log, RECORD_HEAD_SIZE))
        return 0;
    struct jute head = unread(log);
    int64_t checksum = jute_long(&head);
    size_t length = (uint32_t)jute_int(&head);
    if (checksum <= 0 || checksum > UINT32_MAX || length < TXN_HEADER_SIZE || length > LONGEST_RECORD ||
        !fill(log, RECORD_HEAD_SIZE + length + 1))
        return 0;
    const Bytef *body = (const Bytef *)log->window + log->start + RECORD_HEAD_SIZE;
    return body[length] == END_OF_RECORD && adler32_z(1, body, length) == (uLong)checksum ? length : 0;
}

static void take_write(struct txn_log *log, struct jute *in, int32_t type)
{
    struct logged_write write;
    switch (type) {
    case TXN_CREATE:
    case TXN_CREATE2:
    case TXN_CREATE_CONTAINER:
    case TXN_CREATE_TTL:
        write = (struct logged_write){.kind = WRITE_CREATE, .path = jute_path(in)};
        write.data = jute_buffer(in);
        write.acl = jute_acl(in);
        if (type == TXN_CREATE || type == TXN_CREATE2) {
            const char *flag = jute_take(in, 1);
            write.ephemeral = flag && *flag;
        }
        break;
    case TXN_DELETE:
    case TXN_DELETE_CONTAINER:
        write = (struct logged_write){.kind = WRITE_DELETE, .path = jute_path(in)};
        break;
    case TXN_SET_DATA:
    case TXN_RECONFIG:
        write = (struct logged_write){.kind = WRITE_DATA, .path = jute_path(in)};
        write.data = jute_buffer(in);
        write.version = jute_int(in);
        break;
    case TXN_SET_ACL:
        write = (struct logged_write){.kind = WRITE_ACL, .path = jute_path(in)};
        write.acl = jute_acl(in);
        write.version = jute_int(in);
        break;
    case TXN_CLOSE_SESSION:
        write = (struct logged_write){.kind = WRITE_CLOSE_SESSION, .path = {"", 0}};
        break;
    case TXN_CREATE_SESSION:
    case TXN_ERROR:
    case TXN_CHECK:
        return;
    default:
        jute_fail(in, "a transaction is of an unknown type");
        return;
    }
    if (write.path.length == 0 && (write.kind == WRITE_CREATE || write.kind == WRITE_DELETE))
        jute_fail(in, "a transaction creates or deletes the root");
    VEC_PUSH(log->arena, &log->txn.writes, write);
}

/* One that failed is logged too, with an error among its parts. */
static void take_multi(struct txn_log *log, struct jute *in)
{
    bool failed = false;
    for (size_t left = jute_count(in); left > 0 && !in->fault; left--) {
        int32_t type = jute_int(in);
        struct span body = jute_buffer(in);
        struct jute part = {.at = body.bytes ? body.bytes : in->at};
        part.end = part.at + body.length;
        failed |= type == TXN_ERROR;
        take_write(log, &part, type);
        if (part.fault)
            jute_fail(in, part.fault);
    }
    if (failed)
        log->txn.writes.count = 0;
}

/* A crash can leave a new log without its header, or with zeros in its place. */
static bool take_header(struct txn_log *log)
{
    static const char zeros[FILE_HEADER_SIZE];
    if (!fill(log, FILE_HEADER_SIZE) || memcmp(log->window, zeros, sizeof zeros) == 0)
        return false;
    struct jute in = unread(log);
    jute_file_header(&in, "ZKLG");
    log->fault = in.fault;
    if (!in.fault)
        advance(log, FILE_HEADER_SIZE);
    return !in.fault;
}

const struct logged_txn *txn_log_next(struct txn_log *log)
{
    size_t length = log->offset > 0 || take_header(log) ? sound_length(log) : 0;
    if (length == 0)
        return NULL;
    struct jute in = {.at = log->window + log->start + RECORD_HEAD_SIZE};
    in.end = in.at + length;
    log->txn.writes.count = 0;
    log->txn.session = jute_long(&in);
    jute_int(&in); /* the client's own counter */
    log->txn.stamp.zxid = jute_zxid(&in);
    log->txn.stamp.ms = jute_time(&in);
    int32_t type = jute_int(&in);
    if (type == TXN_MULTI)
        take_multi(log, &in);
    else
        take_write(log, &in, type);
    log->fault = in.fault;
    if (in.fault)
        return NULL;
    advance(log, RECORD_HEAD_SIZE + length + 1);
    return &log->txn;
}

/* Stops a record's head short of the end of the zeros, since a record begins with some. */
static void skip_padding(struct txn_log *log)
{
    static const char zeros[4096];
    while (fill(log, sizeof zeros) && memcmp(log->window + log->start, zeros, sizeof zeros) == 0)
        advance(log, sizeof zeros - RECORD_HEAD_SIZE);
}

static enum log_ending search_rest(struct txn_log *log)
{
    bool only_zeros = true;
    while (!log->fault && fill(log, 1)) {
        skip_padding(log);
        if (log->offset > 0 && sound_length(log) > 0)
            return LOG_INTERRUPTED;
        only_zeros &= log->window[log->start] == '\0';
        advance(log, 1);
    }
    return log->fault || log->read_errno ? LOG_UNREADABLE : only_zeros ? LOG_WHOLE : LOG_TORN;
}

enum log_ending txn_log_ending(struct txn_log *log, struct error *err)
{
    int64_t place = log->offset;
    enum log_ending ending = search_rest(log);
    if (ending == LOG_WHOLE)
        return ending;
    const char *cause = ending == LOG_TORN          ? "its last record is torn"
                        : ending == LOG_INTERRUPTED ? "a record is damaged"
                        : log->fault                ? log->fault
                                                    : strerror(log->read_errno);
    error_set(err, ERR_INPUT, "%s: at byte %" PRId64 ": %s", log->file, place, cause);
    error_hint(err, HINT_OTHER_SERVER);
    return ending;
}
