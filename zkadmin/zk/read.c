/* Pipelined reads: a window of requests stays in flight while earlier answers are handed to the caller. */
#include "zk/link.h"
#include "zk/multi_read.h"
#include "zk/zk.h"

#include <string.h>

enum { REFILL_AFTER = READS_WINDOW / 4 }; /* answers: waking for each would cost more than reading it */

struct reading {
    struct zk *zk;
    struct arena *arena;
    const struct read *read;
    enum question questions[4]; /* asked of each znode */
    size_t question_count;
    size_t asked, answered; /* requests, counted over all znodes */
    uint64_t first_number;  /* what the very first request would be numbered in this attempt */
};

static void choose_questions(struct reading *reading, unsigned parts)
{
    /* Only this request can watch a znode that is missing. */
    if (parts & READ_WATCH || !(parts & READ_DATA || parts & READ_CHILDREN || parts & READ_ACL))
        reading->questions[reading->question_count++] = ASK_STAT;
    if (parts & READ_DATA)
        reading->questions[reading->question_count++] = ASK_DATA;
    if (parts & READ_CHILDREN)
        reading->questions[reading->question_count++] = ASK_CHILDREN;
    if (parts & READ_ACL)
        reading->questions[reading->question_count++] = ASK_ACL;
}

static enum attempt judge_failure(struct reading *reading, int code, const char *path, struct error *err)
{
    if (link_was_lost(reading->zk, code))
        return ATTEMPT_LOST;
    link_refused(reading->zk, code, path, err);
    return ATTEMPT_FAILED;
}

static enum attempt fill_window(struct reading *reading, size_t total, struct error *err)
{
    struct zk *zk = reading->zk;
    for (; reading->asked < total && reading->asked - reading->answered < READS_WINDOW; reading->asked++) {
        const struct znode *node = &reading->read->nodes[reading->asked / reading->question_count];
        enum question question = reading->questions[reading->asked % reading->question_count];
        const char *path = link_path(zk, node->path);
        bool watch = reading->read->parts & READ_WATCH;
        if (watch)
            watches_add(&zk->watches, path, reading->read->parts);
        int code = session_ask(zk->session, zk->next_number++, question, path, watch);
        if (code != ZOK)
            return judge_failure(reading, code, node->path, err);
    }
    return ATTEMPT_GOES_ON;
}

static void begin_node(struct znode *node, const struct Stat *stat)
{
    *node = (struct znode){.path = node->path,
                           .status = ZNODE_FOUND,
                           .ephemeral = stat->ephemeralOwner != 0,
                           .never_had_children = stat->cversion == 0,
                           .version = stat->version,
                           .child_count = stat->numChildren,
                           .created_zxid = stat->czxid,
                           .changed_zxid = stat->mzxid,
                           .created_ms = stat->ctime,
                           .changed_ms = stat->mtime};
}

static const struct acl *copy_acl(struct arena *arena, const struct acl *from)
{
    struct acl *acl = ARENA_NEW(arena, struct acl, 1);
    VEC_EACH (entry, from)
        VEC_PUSH(
            arena, acl,
            (struct acl_entry){arena_strdup(arena, entry->scheme), arena_strdup(arena, entry->id), entry->permissions});
    return acl;
}

static void take_part(struct arena *arena, struct znode *node, enum question question, const struct answer *answer)
{
    if (question == ASK_DATA && answer->data) {
        node->data = arena_strndup(arena, answer->data, answer->length);
        node->length = answer->length;
    } else if (question == ASK_CHILDREN) {
        VEC_EACH (name, &answer->children)
            VEC_PUSH(arena, &node->children, arena_strdup(arena, *name));
        names_sort_unique(&node->children);
    } else if (question == ASK_ACL) {
        node->acl = copy_acl(arena, &answer->acl);
    }
}

static enum attempt take_answer(struct reading *reading, const struct answer *answer, struct error *err)
{
    const struct read *read = reading->read;
    size_t index = reading->answered / reading->question_count, step = reading->answered % reading->question_count;
    struct znode *node = &read->nodes[index];
    if (answer->code != ZOK && answer->code != ZNONODE && answer->code != ZNOAUTH)
        return judge_failure(reading, answer->code, node->path, err);

    /* The version must be that of the data, not of the request before it that only set the watch. */
    if (step == 0 || reading->questions[step - 1] == ASK_STAT)
        begin_node(node, &answer->stat);
    if (answer->code != ZOK)
        *node = (struct znode){.path = node->path, .status = answer->code == ZNOAUTH ? ZNODE_DENIED : ZNODE_MISSING};
    if (node->status == ZNODE_FOUND)
        take_part(reading->arena, node, reading->questions[step], answer);

    reading->answered++;
    if (step + 1 == reading->question_count) {
        reading->zk->silent_ms = 0;
        if (read->on_answer)
            read->on_answer(read->context, index);
    }
    return ATTEMPT_GOES_ON;
}

static enum attempt take_answers(struct reading *reading, struct error *err)
{
    size_t in_flight = reading->asked - reading->answered;
    const struct answers *answers = link_collect(reading->zk, in_flight < REFILL_AFTER ? in_flight : REFILL_AFTER, err);
    enum attempt attempt = answers ? ATTEMPT_GOES_ON : ATTEMPT_FAILED;
    for (size_t i = 0; attempt == ATTEMPT_GOES_ON && i < answers->count; i++)
        if (answers->items[i].number == reading->first_number + reading->answered)
            attempt = take_answer(reading, &answers->items[i], err);
    return attempt;
}

/* Goes on from the first znode that is not whole yet. */
static enum attempt read_rest(struct reading *reading, struct error *err)
{
    reading->answered -= reading->answered % reading->question_count;
    if (multi_read_is_worth_it(reading->zk, reading->read->parts, reading->read->count - reading->answered))
        return multi_read_rest(reading->zk, reading->arena, reading->read, &reading->answered, err);
    reading->asked = reading->answered;
    reading->first_number = reading->zk->next_number - reading->asked;
    size_t total = reading->read->count * reading->question_count;
    enum attempt attempt = ATTEMPT_GOES_ON;
    while (attempt == ATTEMPT_GOES_ON && reading->answered < total) {
        attempt = fill_window(reading, total, err);
        if (attempt == ATTEMPT_GOES_ON)
            attempt = take_answers(reading, err);
    }
    return attempt;
}

static bool ask_server(struct zk *zk, struct arena *arena, const struct read *read, struct error *err)
{
    if (read->count == 0)
        return true;
    struct reading reading = {.zk = zk, .arena = arena, .read = read};
    choose_questions(&reading, read->parts);
    enum attempt attempt = ATTEMPT_LOST;
    while (attempt == ATTEMPT_LOST)
        attempt = link_ready(zk, err) ? read_rest(&reading, err) : ATTEMPT_FAILED;
    return attempt != ATTEMPT_FAILED;
}

bool zk_prepare_reads(struct zk *zk, size_t count, struct error *err)
{
    if (!link_ready(zk, err))
        return false;
    if (!multi_read_is_worth_it(zk, READ_DATA, count))
        return true;
    struct arena *scratch = arena_new();
    struct read read = {.nodes = &(struct znode){.path = "/"}, .count = 1, .parts = READ_DATA};
    enum attempt attempt = multi_read_rest(zk, scratch, &read, &(size_t){0}, err);
    arena_free(scratch);
    return attempt != ATTEMPT_FAILED && link_ready(zk, err);
}

static void forget_what_changed(struct zk *zk, struct arena *arena)
{
    struct names changed = {0};
    if (!zk->session || !session_take_fired(zk->session, arena, &changed) || zk->was_denied) {
        watches_forget(&zk->watches, NULL);
        zk->changes_are_whole = zk->was_denied = false;
    }
    size_t root = strlen(zk->connection.chroot);
    VEC_EACH (path, &changed) {
        watches_forget(&zk->watches, *path);
        if (zk->changes_are_whole && strlen(*path) > root)
            VEC_PUSH(zk->changes_arena, &zk->changes, arena_strdup(zk->changes_arena, *path + root));
    }
}

bool zk_take_changes(struct zk *zk, struct arena *arena, struct names *paths)
{
    forget_what_changed(zk, arena);
    VEC_EACH (path, &zk->changes)
        VEC_PUSH(arena, paths, arena_strdup(arena, *path));
    arena_reset(zk->changes_arena);
    zk->changes = (struct names){0};
    bool whole = zk->changes_are_whole;
    zk->changes_are_whole = true;
    return whole;
}

static bool read_watched(struct zk *zk, struct arena *arena, const struct read *read, struct error *err)
{
    VEC(struct znode) unknown = {0};
    VEC(size_t) places = {0};
    forget_what_changed(zk, arena);
    for (size_t i = 0; i < read->count; i++) {
        if (watches_recall(&zk->watches, arena, link_path(zk, read->nodes[i].path), read->parts, &read->nodes[i]))
            continue;
        VEC_PUSH(arena, &unknown, read->nodes[i]);
        VEC_PUSH(arena, &places, i);
    }
    if (!ask_server(zk, arena, &(struct read){.nodes = unknown.items, .count = unknown.count, .parts = read->parts},
                    err))
        return false;
    for (size_t i = 0; i < unknown.count; i++) {
        watches_keep(&zk->watches, link_path(zk, unknown.items[i].path), read->parts, &unknown.items[i]);
        read->nodes[places.items[i]] = unknown.items[i];
    }
    for (size_t i = 0; read->on_answer && i < read->count; i++)
        read->on_answer(read->context, i);
    return true;
}

bool zk_read(struct zk *zk, struct arena *arena, const struct read *read, struct error *err)
{
    bool may_recall = read->parts == (READ_WATCH | READ_DATA) || read->parts == (READ_WATCH | READ_CHILDREN);
    return (may_recall ? read_watched : ask_server)(zk, arena, read, err);
}
