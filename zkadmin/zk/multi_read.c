#include "zk/multi_read.h"

#include "base/clock.h"
#include "zk/features.h"

#include <endian.h>
#include <string.h>

/* A server puts no limit on an answer, and serves nobody else while it makes one. We cannot know sizes beforehand, so
 * requests begin small, and grow only as far as the answers so far justify. */
enum {
    FIRST_ZNODES = 8,           /* in a request: 8 MB if each is as large as ZooKeeper allows */
    MOST_ZNODES = 1000,         /* about a millisecond of the server's time */
    MOST_BYTES = 192 * 1024,    /* of a request, and expected of its answer: far below the usual jute.maxbuffer */
    WORTH_A_TRY = READS_WINDOW, /* fewer single reads take one round trip, less than an old server's refusal */
};

/* Other clients wait behind all that is in flight. So that is only what keeps the server busy during a round trip. */
enum { FEWEST_IN_FLIGHT = 3, MOST_IN_FLIGHT = 24, ROUND_TRIP_MS_FOR_ONE_MORE = 4 };

enum { GET_DATA = 4, FAILED = -1 }; /* the types of an operation and of a result */

/* What follows a znode's data, and what precedes each operation and result. Big-endian. */
struct __attribute__((packed)) wire_stat {
    uint64_t czxid, mzxid, ctime, mtime;
    uint32_t version, cversion, aversion;
    uint64_t ephemeral_owner;
    uint32_t data_length, child_count;
    uint64_t pzxid;
};

struct __attribute__((packed)) wire_header {
    uint32_t type;
    uint8_t done;
    uint32_t error;
};

struct reading {
    struct zk *zk;
    struct arena *arena, *scratch;
    const struct read *read;
    size_t first, asked, done; /* indexes of znodes */
    VEC(size_t) ends;          /* `asked` after each request */
    size_t answered;           /* requests */
    uint64_t first_number;
    size_t znode_bytes; /* expected in an answer; 0 before the first */
    struct text request;
};

static bool is_proven(const struct zk *zk)
{
    return zk->multi_read_works_on == session_connection_number(zk->session);
}

bool multi_read_is_worth_it(const struct zk *zk, unsigned parts, size_t count)
{
    if (!zk_has_multi_read || zk->multi_read_refused || (parts & ~(unsigned)READ_FRESH) != READ_DATA)
        return false;
    if (is_proven(zk))
        return count > FIRST_ZNODES;
    return count >= WORTH_A_TRY && !zk->has_ephemerals && watches_can_be_set_again(&zk->watches);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t znodes_per_request(const struct reading *reading)
{
    if (!reading->znode_bytes)
        return FIRST_ZNODES;
    size_t fitting = reading->znode_bytes < MOST_BYTES ? MOST_BYTES / reading->znode_bytes : 1;
    return smaller(smaller(fitting, MOST_ZNODES), reading->done - reading->first);
}

static bool has_room(const struct reading *reading)
{
    size_t in_flight = reading->asked - reading->done;
    size_t more = (size_t)reading->zk->round_trip_ms / ROUND_TRIP_MS_FOR_ONE_MORE;
    if (!is_proven(reading->zk))
        return in_flight == 0;
    return in_flight < smaller(FEWEST_IN_FLIGHT + more, MOST_IN_FLIGHT) * znodes_per_request(reading);
}

static void put(struct reading *reading, const void *bytes, size_t length)
{
    text_append(reading->scratch, &reading->request, bytes, length);
}

static int send_request(struct reading *reading)
{
    struct zk *zk = reading->zk;
    size_t end = smaller(reading->asked + znodes_per_request(reading), reading->read->count);
    reading->request.count = 0;
    for (; reading->asked < end && reading->request.count < MOST_BYTES; reading->asked++) {
        const char *path = link_path(zk, reading->read->nodes[reading->asked].path);
        size_t length = strlen(path);
        put(reading, &(struct wire_header){htobe32(GET_DATA), false, UINT32_MAX}, sizeof(struct wire_header));
        put(reading, &(uint32_t){htobe32((uint32_t)length)}, sizeof(uint32_t));
        put(reading, path, length + 1); /* its NUL says "no watch" */
    }
    put(reading, &(struct wire_header){UINT32_MAX, true, UINT32_MAX}, sizeof(struct wire_header));
    VEC_PUSH(reading->scratch, &reading->ends, reading->asked);
    return session_ask_many(zk->session, zk->next_number++, reading->request.items, reading->request.count);
}

struct cursor {
    const char *at, *end;
};

/* NULL if the answer ends before that. */
static const void *take(struct cursor *cursor, size_t length)
{
    if (length > (size_t)(cursor->end - cursor->at))
        return NULL;
    cursor->at += length;
    return cursor->at - length;
}

/* Fills `node` if the code is ZOK. */
static int take_result(struct arena *arena, struct cursor *cursor, struct znode *node)
{
    const struct __attribute__((packed)) {
        struct wire_header header;
        uint32_t length; /* or the error once more */
    } *head = take(cursor, sizeof *head);
    if (!head || head->header.done)
        return ZMARSHALLINGERROR;
    int32_t type = (int32_t)be32toh(head->header.type), length = (int32_t)be32toh(head->length);
    if (type == FAILED && length != ZOK)
        return length;
    const char *data = take(cursor, length < 0 ? 0 : (size_t)length);
    const struct wire_stat *stat = take(cursor, sizeof *stat);
    if (type != GET_DATA || !data || !stat)
        return ZMARSHALLINGERROR;
    *node = (struct znode){.path = node->path,
                           .status = ZNODE_FOUND,
                           .ephemeral = stat->ephemeral_owner != 0,
                           .never_had_children = stat->cversion == 0,
                           .data = length < 0 ? NULL : arena_strndup(arena, data, (size_t)length),
                           .length = length < 0 ? 0 : (size_t)length,
                           .version = (int32_t)be32toh(stat->version),
                           .child_count = (int32_t)be32toh(stat->child_count),
                           .created_zxid = (int64_t)be64toh(stat->czxid),
                           .changed_zxid = (int64_t)be64toh(stat->mzxid),
                           .created_ms = (int64_t)be64toh(stat->ctime),
                           .changed_ms = (int64_t)be64toh(stat->mtime)};
    return ZOK;
}

static int take_answer(struct reading *reading, const struct answer *answer)
{
    if (answer->code != ZOK || !answer->data)
        return answer->code != ZOK ? answer->code : ZMARSHALLINGERROR;
    const struct read *read = reading->read;
    size_t end = reading->ends.items[reading->answered++];
    /* Large znodes count at once, and are forgotten slowly. */
    size_t mean = answer->length / (end - reading->done) + 1;
    reading->znode_bytes = mean > reading->znode_bytes ? mean : (mean + 3 * reading->znode_bytes) / 4;
    reading->zk->silent_ms = 0;
    for (struct cursor cursor = {answer->data, answer->data + answer->length}; reading->done < end; reading->done++) {
        struct znode *node = &read->nodes[reading->done];
        int code = take_result(reading->arena, &cursor, node);
        if (code == ZNONODE || code == ZNOAUTH)
            *node = (struct znode){.path = node->path, .status = code == ZNOAUTH ? ZNODE_DENIED : ZNODE_MISSING};
        else if (code != ZOK)
            return code;
        if (read->on_answer)
            read->on_answer(read->context, reading->done);
    }
    return ZOK;
}

/* `code` gets ZOK, or what ended it. False if the time ran out. */
static bool exchange(struct reading *reading, int *code, struct error *err)
{
    struct zk *zk = reading->zk;
    uint64_t connection = session_connection_number(zk->session);
    int64_t started_ms = clock_steady_ms();
    for (*code = ZOK; *code == ZOK && reading->done < reading->read->count;) {
        if (reading->asked == reading->done && connection != session_connection_number(zk->session))
            *code = ZCONNECTIONLOSS; /* unnoticed, and this may be another server */
        while (*code == ZOK && reading->asked < reading->read->count && has_room(reading))
            *code = send_request(reading);
        if (*code != ZOK)
            break;
        const struct answers *answers = link_collect(zk, 1, err);
        if (!answers)
            return false;
        for (size_t i = 0; *code == ZOK && i < answers->count; i++)
            if (reading->answered < reading->ends.count &&
                answers->items[i].number == reading->first_number + reading->answered)
                *code = take_answer(reading, &answers->items[i]);
        if (reading->done > reading->first && zk->multi_read_works_on != connection) {
            zk->multi_read_works_on = connection;
            zk->round_trip_ms = clock_steady_ms() - started_ms;
        }
    }
    return true;
}

enum attempt multi_read_rest(struct zk *zk, struct arena *arena, const struct read *read, size_t *done,
                             struct error *err)
{
    struct reading reading = {.zk = zk,
                              .arena = arena,
                              .scratch = arena_new(),
                              .read = read,
                              .first = *done,
                              .asked = *done,
                              .done = *done,
                              .first_number = zk->next_number};
    int code;
    bool in_time = exchange(&reading, &code, err);
    arena_free(reading.scratch);
    *done = reading.done;
    if (!in_time || code == ZOK)
        return in_time ? ATTEMPT_GOES_ON : ATTEMPT_FAILED;
    /* Single reads take over, and report whatever is wrong with a znode. An old server's refusal may not arrive before
     * it hangs up, and one with a small jute.maxbuffer only hangs up: so a second loss counts as a refusal too. */
    bool lost = link_was_lost(zk, code == ZUNIMPLEMENTED ? ZCONNECTIONLOSS : code);
    zk->multi_read_refused = !lost || code == ZUNIMPLEMENTED || reading.done == reading.first || zk->multi_read_was_cut;
    zk->multi_read_was_cut = true;
    return ATTEMPT_LOST;
}
