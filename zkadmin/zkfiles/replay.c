#include "zkfiles/replay.h"

#include "base/clock.h"
#include "zkfiles/log_cursor.h"

#define LATEST INT64_MAX
#define HINT_BEFORE_GAP HINT_OTHER_SERVER "; or stop before it, with `snapshot --at " ZXID_FORMAT "`"

struct replay {
    struct data_dir *dir;
    const struct follower *follower; /* or NULL */
    const struct zk_file *snapshot;  /* NULL if the logs go back to the server's first start */
    struct stamp newest;             /* that the snapshot shows */
    int64_t finished_by;             /* the snapshot holds no later write */
    struct log_cursor *cursor;
    struct stretch stretch;
    const struct logged_txn *ahead; /* read, but past the target */
};

/* Until 3.5 a new server wrote no snapshot of its empty tree. Its first zxid is 1, alone or in the first epoch. */
static bool logs_are_complete(const struct data_dir *dir)
{
    return dir->logs.count > 0 && zxid_counter(dir->logs.items[0].zxid) == 1 &&
           zxid_epoch(dir->logs.items[0].zxid) <= 1;
}

static bool begin(struct arena *arena, struct replay *replay, const struct zk_file *snapshot, struct error *err)
{
    struct data_dir *dir = replay->dir;
    struct tree_file file = {0};
    arena_reset(arena);
    if (!snapshot) {
        file.tree = data_tree_of_new_server(arena);
    } else if (!data_dir_load(arena, snapshot, &file, err)) {
        data_dir_warn(dir, "%s; that snapshot is passed over", err->message);
        return false;
    }
    int64_t zxid = snapshot ? snapshot->zxid : 0;
    *replay = (struct replay){.dir = dir, .follower = replay->follower, .snapshot = snapshot, .newest = file.newest};
    replay->stretch = (struct stretch){.tree = file.tree, .last = {zxid, file.newest.ms}};
    replay->stretch.exact_from = file.newest.zxid > zxid ? file.newest.zxid : zxid;
    /* A server writes one snapshot at a time. */
    replay->finished_by = zxid == 0 ? 0 : LATEST;
    VEC_EACH (later, &dir->snapshots)
        if (later->zxid > zxid && later->zxid < replay->finished_by)
            replay->finished_by = later->zxid;
    replay->cursor = log_cursor_open(dir, zxid);
    return true;
}

/* No zxid shows that the last log of an epoch is missing, but a version that jumps does. */
static bool check_version(struct replay *replay, const struct logged_txn *txn, const struct logged_write *write,
                          const struct tree_node *node)
{
    if (!replay->cursor->crossed_epoch || write->kind != WRITE_DATA || !node || node->version < 0 ||
        node->changed_zxid >= txn->stamp.zxid || write->version <= (int64_t)node->version + 1)
        return true;
    replay->cursor->failed = true;
    return error_set(&replay->cursor->err, ERR_INPUT,
                     "%s: a gap in the zxids, at the end of an epoch: " ZXID_FORMAT " takes %.*s from version %d to %d",
                     replay->cursor->log.file, txn->stamp.zxid, (int)write->path.length, write->path.bytes,
                     node->version, write->version);
}

static bool apply(struct replay *replay, const struct logged_txn *txn)
{
    struct stretch *stretch = &replay->stretch;
    if (stretch->first.zxid == 0)
        stretch->first = txn->stamp;
    VEC_EACH (write, &txn->writes) {
        struct tree_node *node = data_tree_find(stretch->tree, write->path);
        if (!check_version(replay, txn, write, node))
            return false;
        if (write->kind == WRITE_DELETE && !node && txn->stamp.zxid <= replay->finished_by &&
            txn->stamp.zxid > stretch->exact_from)
            stretch->exact_from = txn->stamp.zxid;
        if (replay->follower)
            replay->follower->on_write(replay->follower->context, stretch, txn, write, node);
        data_tree_apply(stretch->tree, txn, write, node);
    }
    stretch->last = txn->stamp;
    return true;
}

static bool apply_up_to(struct replay *replay, int64_t target, struct error *err)
{
    struct log_cursor *cursor = replay->cursor;
    int64_t sound = replay->stretch.last.zxid; /* the last before any gap */
    for (const struct logged_txn *txn; cursor->last.zxid < target && (txn = log_cursor_next(cursor));) {
        if (txn->stamp.zxid > target)
            replay->ahead = txn;
        else if (apply(replay, txn) && !cursor->crossed_epoch)
            sound = txn->stamp.zxid;
    }
    if (cursor->last.zxid == replay->stretch.last.zxid && cursor->last.ms > 0)
        replay->stretch.last = cursor->last;
    if (!cursor->failed)
        return true;
    *err = cursor->err;
    return error_hint(err, HINT_BEFORE_GAP, cursor->last.zxid == replay->stretch.last.zxid ? cursor->last.zxid : sound);
}

/* A snapshot can show that history went on after the last log. */
static bool check_logs_reach_end(const struct replay *replay, struct error *err)
{
    int64_t last = replay->stretch.last.zxid, known = replay->newest.zxid;
    const struct zk_file *witness = replay->snapshot;
    VEC_EACH (snapshot, &replay->dir->snapshots) {
        if (snapshot->zxid > known && zxid_counter(snapshot->zxid) != 0) {
            known = snapshot->zxid;
            witness = snapshot;
        }
    }
    if (!witness || known <= last)
        return true;
    error_set(err, ERR_INPUT, "%s: a gap in the zxids: it goes up to " ZXID_FORMAT ", but the logs end at " ZXID_FORMAT,
              witness->path, known, last);
    return error_hint(err, "give the dataLogDir too, with another --data-dir; " HINT_BEFORE_GAP, last);
}

/* A znode that was deleted while the snapshot was written is absent from it, and a changed ACL is in it, with no zxid
 * to show for either. So the log is read on, for a write that the tree has already had. Gives its zxid, or 0. */
static int64_t find_early_write(struct arena *arena, struct replay *replay)
{
    size_t warnings = replay->dir->warnings.count;
    struct data_tree *created = data_tree_of_new_server(arena);
    int64_t found = 0;
    const struct logged_txn *txn = replay->ahead;
    if (!txn && replay->stretch.last.zxid < replay->finished_by)
        txn = log_cursor_next(replay->cursor);
    for (; txn && txn->stamp.zxid <= replay->finished_by; txn = log_cursor_next(replay->cursor)) {
        VEC_EACH (write, &txn->writes) {
            if (write->kind == WRITE_DATA || data_tree_find(created, write->path))
                continue;
            const struct tree_node *node = data_tree_find(replay->stretch.tree, write->path);
            if (write->kind == WRITE_CREATE)
                data_tree_add(
                    created, created->root,
                    (struct span){arena_copy(arena, write->path.bytes, write->path.length, 1), write->path.length});
            else if (write->kind == WRITE_DELETE ? !node : node && node->acl_version >= write->version)
                found = txn->stamp.zxid;
        }
    }
    replay->dir->warnings.count = warnings; /* they are about a later time */
    return found;
}

enum outcome { EXACT, TOO_NEW, FAILED };

/* For one who has no logs, and names the zxid of a snapshot. */
static bool stands_alone(struct replay *replay, int64_t target)
{
    if (!replay->snapshot || replay->snapshot->zxid != target || (replay->ahead = log_cursor_next(replay->cursor)))
        return false;
    bool logged = replay->cursor->last.ms > 0;
    if (logged)
        replay->stretch.last = replay->cursor->last;
    if (!logged || replay->newest.zxid > target)
        data_dir_warn(replay->dir, "%s: no log goes on from it, so it may hold a part of the writes that came next",
                      replay->snapshot->path);
    return true;
}

static enum outcome reach(struct arena *arena, struct replay *replay, int64_t target, struct error *err)
{
    if (stands_alone(replay, target))
        return EXACT;
    if (replay->stretch.exact_from > target)
        return TOO_NEW;
    if (!apply_up_to(replay, target, err))
        return FAILED;
    int64_t last = replay->stretch.last.zxid;
    if (target == LATEST) {
        if (replay->snapshot && replay->cursor->last.ms == 0 && zxid_counter(last) != 0)
            data_dir_warn(replay->dir, "%s: the logs end before it; if there is a dataLogDir, give that too",
                          replay->snapshot->path);
        return check_logs_reach_end(replay, err) ? EXACT : FAILED;
    }
    if (last < target && !replay->ahead) {
        error_set(err, ERR_INPUT, "--at: the logs end at " ZXID_FORMAT " (%s), before " ZXID_FORMAT, last,
                  clock_text(arena, replay->stretch.last.ms), target);
        error_hint(err, "leave --at out for the latest state; a zxid in hexadecimal begins with 0x");
        return FAILED;
    }
    int64_t early = find_early_write(arena, replay);
    if (early > 0)
        replay->stretch.exact_from = early;
    return early > 0 ? TOO_NEW : EXACT;
}

static bool require_logs(const struct data_dir *dir, struct error *err)
{
    if (dir->logs.count > 0)
        return true;
    const struct zk_file *newest = &dir->snapshots.items[dir->snapshots.count - 1];
    error_set(err, ERR_INPUT, "%s: no log.ZXID is beside it, so all that happened later is missing", newest->path);
    return error_hint(err,
                      "give the dataLogDir of zoo.cfg too, with another --data-dir; if the logs are lost, "
                      "`snapshot --at " ZXID_FORMAT "` takes that snapshot alone",
                      newest->zxid);
}

/* The time of its first transaction, or LATEST. */
static int64_t log_begins_ms(struct data_dir *dir, const struct zk_file *log)
{
    struct log_cursor *cursor = log_cursor_open(dir, log->zxid - 1);
    const struct logged_txn *txn = log_cursor_next(cursor);
    int64_t ms = txn ? txn->stamp.ms : LATEST;
    log_cursor_close(cursor);
    return ms;
}

/* The last transaction before the first that is later than `ms`; LATEST if none is later. */
static bool find_zxid_at(struct data_dir *dir, int64_t ms, int64_t *zxid, struct error *err)
{
    size_t count = dir->logs.count, warnings = dir->warnings.count;
    while (count > 0 && log_begins_ms(dir, &dir->logs.items[count - 1]) > ms)
        count--;
    dir->warnings.count = warnings;
    if (count == 0) {
        error_set(err, ERR_INPUT, "--at: %s is before the first transaction of the oldest log, %s",
                  clock_text(dir->arena, ms), dir->logs.items[0].path);
        return error_hint(err,
                          "`zkadmin changes` shows what these files cover; for earlier times use a backup of them");
    }
    struct log_cursor *cursor = log_cursor_open(dir, dir->logs.items[count - 1].zxid - 1);
    const struct logged_txn *txn;
    while ((txn = log_cursor_next(cursor)) && txn->stamp.ms <= ms)
        *zxid = txn->stamp.zxid;
    log_cursor_close(cursor);
    if (cursor->failed) {
        *err = cursor->err;
        return error_hint(err, HINT_BEFORE_GAP, cursor->last.zxid);
    }
    if (!txn)
        *zxid = LATEST;
    return true;
}

static bool no_start(const struct data_dir *dir, const struct error *unreadable, int64_t earliest, struct error *err)
{
    if (earliest != LATEST) {
        error_set(err, ERR_INPUT, "--at: these files reach back only to " ZXID_FORMAT, earliest);
        return error_hint(err, "give that or a later moment; for earlier ones use a backup of the files");
    }
    if (unreadable->kind != ERR_NONE) {
        *err = *unreadable;
        return error_place(err, "no snapshot to start from");
    }
    error_set(err, ERR_INPUT, "%s: no snapshot.ZXID is beside it, and the logs do not go back to the first start",
              dir->logs.items[0].path);
    return error_hint(err, "give the dataDir of zoo.cfg too, with another --data-dir");
}

const struct data_tree *replay_to(struct data_dir *dir, struct past_moment moment, struct stamp *shown,
                                  struct error *err)
{
    int64_t target = moment.kind == MOMENT_ZXID ? moment.value : LATEST, earliest = LATEST;
    if ((moment.kind != MOMENT_ZXID && !require_logs(dir, err)) ||
        (moment.kind == MOMENT_TIME && !find_zxid_at(dir, moment.value, &target, err)))
        return NULL;
    struct arena *arena = arena_child(dir->arena);
    struct replay replay = {.dir = dir};
    struct error unreadable = {0};
    /* The newest snapshot that will do, and as the last resort the empty tree. */
    for (size_t left = dir->snapshots.count + 1; left-- > 0;) {
        const struct zk_file *snapshot = left > 0 ? &dir->snapshots.items[left - 1] : NULL;
        if (snapshot && snapshot->zxid > target) {
            earliest = unreadable.kind == ERR_NONE ? snapshot->zxid : earliest;
            continue;
        }
        if ((!snapshot && !logs_are_complete(dir)) || !begin(arena, &replay, snapshot, &unreadable))
            continue;
        enum outcome outcome = reach(arena, &replay, target, err);
        log_cursor_close(replay.cursor);
        if (outcome == TOO_NEW) {
            earliest = replay.stretch.exact_from;
            continue;
        }
        *shown = replay.stretch.last;
        if (outcome == EXACT && moment.kind == MOMENT_TIME && shown->ms > moment.value) {
            error_set(err, ERR_INPUT, "--at: a gap in the zxids: the logs end before %s",
                      clock_text(arena, moment.value));
            error_hint(err, "give the dataLogDir too, with another --data-dir; or " HINT_OTHER_SERVER);
            return NULL;
        }
        return outcome == EXACT ? replay.stretch.tree : NULL;
    }
    no_start(dir, &unreadable, earliest, err);
    return NULL;
}

bool replay_all(struct data_dir *dir, const struct follower *follower, struct error *err)
{
    if (!require_logs(dir, err))
        return false;
    struct arena *arena = arena_child(dir->arena);
    struct replay replay = {.dir = dir, .follower = follower};
    struct error unreadable = {0}, gap = {0};
    bool begun = false, whole = true;
    int64_t done = -1;
    for (size_t next = logs_are_complete(dir) ? 0 : 1; next <= dir->snapshots.count; next++) {
        const struct zk_file *snapshot = next > 0 ? &dir->snapshots.items[next - 1] : NULL;
        if ((snapshot && snapshot->zxid <= done) || !begin(arena, &replay, snapshot, &unreadable))
            continue;
        bool ended = apply_up_to(&replay, LATEST, &gap);
        bool sound = ended && check_logs_reach_end(&replay, &gap);
        log_cursor_close(replay.cursor);
        done = replay.stretch.last.zxid;
        /* Old logs are often deleted while their snapshots stay. History then begins later, and has no hole. */
        bool logs_purged = !begun && !ended && replay.stretch.first.zxid == 0 && replay.cursor->ending == LOG_WHOLE;
        if (logs_purged)
            continue;
        follower->on_end(follower->context, &replay.stretch);
        begun = true;
        if (!sound && whole)
            *err = gap;
        whole &= sound;
        if (ended)
            break;
    }
    if (!begun && gap.kind != ERR_NONE)
        *err = gap;
    return begun ? whole : gap.kind == ERR_NONE && no_start(dir, &unreadable, LATEST, err);
}
