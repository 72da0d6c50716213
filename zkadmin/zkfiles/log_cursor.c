#include "zkfiles/log_cursor.h"

#include <errno.h>

struct log_cursor *log_cursor_open(struct data_dir *dir, int64_t after_zxid)
{
    struct log_cursor *cursor = ARENA_NEW(dir->arena, struct log_cursor, 1);
    cursor->dir = dir;
    cursor->scratch = arena_child(dir->arena);
    cursor->last.zxid = after_zxid;
    while (cursor->next_log + 1 < dir->logs.count && dir->logs.items[cursor->next_log + 1].zxid - 1 <= after_zxid)
        cursor->next_log++;
    return cursor;
}

void log_cursor_close(struct log_cursor *cursor)
{
    if (cursor->log.stream)
        fclose(cursor->log.stream);
    cursor->log.stream = NULL;
    arena_reset(cursor->scratch);
}

static void note_damage(struct log_cursor *cursor, enum log_ending ending, const struct error *damage)
{
    if (ending == LOG_WHOLE || cursor->ending > LOG_TORN)
        return;
    cursor->ending = ending;
    cursor->damage = *damage;
}

static void open_next_log(struct log_cursor *cursor)
{
    const char *path = cursor->dir->logs.items[cursor->next_log++].path;
    cursor->log = (struct txn_log){.arena = cursor->scratch, .stream = fopen(path, "rbe"), .file = path};
    if (cursor->log.stream)
        return;
    struct error damage;
    error_set(&damage, ERR_INPUT, "%s: cannot read it: %s", path, strerror(errno));
    note_damage(cursor, LOG_UNREADABLE, &damage);
}

/* If the next log begins with the next zxid, nothing that matters is left in this one, and its padding is spared. */
static void meet_end(struct log_cursor *cursor)
{
    const struct zk_file_list *logs = &cursor->dir->logs;
    enum log_ending ending = LOG_WHOLE;
    struct error damage;
    if (cursor->next_log == logs->count || logs->items[cursor->next_log].zxid - 1 != cursor->last.zxid)
        ending = txn_log_ending(&cursor->log, &damage);
    note_damage(cursor, ending, &damage);
    if (ending != LOG_INTERRUPTED)
        log_cursor_close(cursor);
}

static const struct logged_txn *next_in_any_log(struct log_cursor *cursor)
{
    while (cursor->log.stream || cursor->next_log < cursor->dir->logs.count) {
        const struct logged_txn *txn = cursor->log.stream ? txn_log_next(&cursor->log) : NULL;
        if (txn)
            return txn;
        (cursor->log.stream ? meet_end : open_next_log)(cursor);
    }
    return NULL;
}

/* A server that fell far behind is sent a snapshot, and its logs then lack what that holds. A snapshot that is named
 * for the start of an epoch may be such a one, or only a new leader's own. */
static const struct zk_file *snapshot_in_between(const struct log_cursor *cursor, int64_t next_zxid)
{
    VEC_EACH (snapshot, &cursor->dir->snapshots) {
        if (snapshot->zxid <= cursor->last.zxid || snapshot->zxid >= next_zxid)
            continue;
        if (zxid_counter(snapshot->zxid) != 0)
            return snapshot;
        struct arena *scratch = arena_new();
        struct tree_file file;
        struct error ignored;
        bool holds_more = data_dir_load(scratch, snapshot, &file, &ignored) && file.newest_before > cursor->last.zxid;
        arena_free(scratch);
        if (holds_more)
            return snapshot;
    }
    return NULL;
}

static bool follows_on(struct log_cursor *cursor, int64_t zxid)
{
    int64_t last = cursor->last.zxid;
    if (zxid - 1 == last)
        return true;
    bool begins_epoch = zxid_epoch(zxid) > zxid_epoch(last) && zxid_counter(zxid) == 1 && cursor->ending <= LOG_TORN;
    const struct zk_file *witness = begins_epoch ? snapshot_in_between(cursor, zxid) : NULL;
    if (begins_epoch && !witness)
        return cursor->crossed_epoch = true;
    const char *gap = arena_printf(
        cursor->dir->arena,
        "a gap in the zxids: the transactions between " ZXID_FORMAT " and " ZXID_FORMAT " are missing", last, zxid);
    if (witness)
        return error_set(&cursor->err, ERR_INPUT, "%s: %s, as %s shows", cursor->log.file, gap, witness->path);
    return error_set(&cursor->err, ERR_INPUT, "%s: %s",
                     cursor->ending == LOG_WHOLE ? cursor->log.file : cursor->damage.message, gap);
}

/* ZooKeeper itself drops a torn record when it starts, since it never acknowledged that write. */
static void tell_of_damage(struct log_cursor *cursor, bool cost_nothing)
{
    if (cursor->ending > LOG_TORN)
        data_dir_warn(cursor->dir, "%s; nothing from there was needed", cursor->damage.message);
    else if (cursor->ending == LOG_TORN && !cost_nothing)
        data_dir_warn(cursor->dir, "%s, as after a crash, and is left out", cursor->damage.message);
    cursor->ending = LOG_WHOLE;
}

const struct logged_txn *log_cursor_next(struct log_cursor *cursor)
{
    for (const struct logged_txn *txn; !cursor->failed && (txn = next_in_any_log(cursor));) {
        if (txn->stamp.zxid <= cursor->last.zxid) {
            tell_of_damage(cursor, true);
            if (txn->stamp.zxid == cursor->last.zxid)
                cursor->last = txn->stamp;
            continue;
        }
        if ((cursor->failed = !follows_on(cursor, txn->stamp.zxid)))
            return NULL;
        tell_of_damage(cursor, txn->stamp.zxid - 1 == cursor->last.zxid);
        cursor->last = txn->stamp;
        return txn;
    }
    if (!cursor->failed && cursor->ending > LOG_TORN) {
        cursor->failed = true;
        cursor->err = cursor->damage;
    }
    if (!cursor->failed)
        tell_of_damage(cursor, false);
    return NULL;
}
