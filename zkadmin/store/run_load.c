#include "store/run_load.h"

#include "format/znodes/run_record.h"
#include "model/paths.h"

#include <string.h>

static bool read_all(struct arena *arena, const struct source *source, struct znode *nodes, size_t count,
                     unsigned parts, struct error *err)
{
    if (!source_read(arena, source, &(struct read){.nodes = nodes, .count = count, .parts = parts}, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (nodes[i].status == ZNODE_DENIED)
            return source_denied(source, nodes[i].path, err);
    return true;
}

/* One znode for each child of `parent`: the child itself, or `suffix` below it. */
static struct znode *read_children(struct arena *arena, const struct source *source, const char *parent,
                                   const char *suffix, size_t *count, struct error *err)
{
    struct znode listing;
    if (!source_read_one(arena, source, parent, READ_CHILDREN, &listing, err))
        return NULL;
    *count = listing.children.count;
    struct znode *nodes = ARENA_NEW(arena, struct znode, *count);
    for (size_t i = 0; i < *count; i++)
        nodes[i].path = arena_printf(arena, "%s/%s%s", parent, listing.children.items[i], suffix);
    return read_all(arena, source, nodes, *count, READ_DATA, err) ? nodes : NULL;
}

static bool damaged(const char *path, struct error *err)
{
    err->kind = ERR_REFUSED;
    error_place(err, "cannot use the run record %s", path);
    return error_hint(err, "use the zkadmin that wrote it; if it is damaged, delete " PATH_ZKADMIN
                           " with ZooKeeper's shell and go on from a snapshot with `zkadmin rollback`");
}

static bool load_overrides(struct arena *arena, const struct source *source, struct run *run, struct error *err)
{
    size_t count;
    const struct znode *nodes = read_children(arena, source, PATH_OVERRIDES, "", &count, err);
    for (size_t i = 0; nodes && i < count; i++) {
        struct override override;
        if (nodes[i].status == ZNODE_MISSING)
            continue;
        if (!decode_override(arena, &nodes[i], &override, err))
            return damaged(nodes[i].path, err);
        VEC_PUSH(arena, &run->overrides, override);
    }
    run_sort_overrides(run);
    return nodes;
}

/* The head comes first: whatever changes after it was read also changes its version, and so fails our next write. */
static bool load_latest(struct arena *arena, const struct source *source, struct run *run, struct error *err)
{
    struct znode nodes[] = {{.path = PATH_RUN}, {.path = PATH_LOCK}};
    if (!read_all(arena, source, nodes, COUNT_OF(nodes), READ_DATA | READ_FRESH, err))
        return false;
    run->exists = nodes[0].status == ZNODE_FOUND;
    run->version = nodes[0].version;
    if (run->exists && !decode_run_head(arena, &nodes[0], &run->head, err))
        return damaged(PATH_RUN, err);
    if (nodes[1].status == ZNODE_FOUND && !decode_holder(arena, &nodes[1], &run->lock, err))
        return damaged(PATH_LOCK, err);
    return load_overrides(arena, source, run, err);
}

struct run *run_load(struct arena *arena, const struct source *source, struct error *err)
{
    struct run *run = ARENA_NEW(arena, struct run, 1);
    return load_latest(arena, source, run, err) ? run : NULL;
}

struct run *run_load_whole(struct arena *arena, const struct source *source, struct error *err)
{
    struct run *run = run_load(arena, source, err);
    if (run_is_open(run) && !(run->body = run_load_body(arena, source, &run->head, err)))
        return NULL;
    return run;
}

struct run_body *run_load_body(struct arena *arena, const struct source *source, const struct run_head *head,
                               struct error *err)
{
    struct znode *chunks = ARENA_NEW(arena, struct znode, head->chunks);
    for (size_t i = 0; i < head->chunks; i++)
        chunks[i].path = arena_printf(arena, RUN_CHUNK_PATH, head->id, i);
    struct source unwatched = *source;
    unwatched.watching = false;
    if (!read_all(arena, &unwatched, chunks, head->chunks, READ_DATA, err))
        return NULL;
    struct run_body *body = ARENA_NEW(arena, struct run_body, 1);
    if (decode_run_body(arena, chunks, head->chunks, body, err)) {
        if (body->plan.count == head->partitions)
            return body;
        error_set(err, ERR_REFUSED, "it holds %zu partitions of %zu", body->plan.count, head->partitions);
    }
    damaged(arena_printf(arena, RUN_PATH, head->id), err);
    return NULL;
}

static int compare_newest_first(const void *left, const void *right)
{
    const struct run_head *a = left, *b = right;
    return a->started_ms != b->started_ms ? COMPARE(b->started_ms, a->started_ms) : strcmp(b->id, a->id);
}

static void mark_rolled_back(struct run_history *history)
{
    for (size_t later = history->count; later-- > 0;) {
        const struct run_head *rollback = &history->items[later];
        VEC_EACH (head, history)
            if (rollback->kind == RUN_ROLLBACK && rollback->state == RUN_DONE && text_equal(rollback->undoes, head->id))
                head->state = RUN_ROLLED_BACK;
    }
}

bool run_load_history(struct arena *arena, const struct source *source, const struct run *latest,
                      struct run_history *history, struct error *err)
{
    size_t count;
    const struct znode *nodes = read_children(arena, source, PATH_RUNS, "/head", &count, err);
    if (!nodes)
        return false;
    *history = (struct run_history){0};
    if (latest->head.id)
        VEC_PUSH(arena, history, latest->head);
    for (size_t i = 0; i < count; i++) {
        struct run_head head;
        if (nodes[i].status == ZNODE_MISSING)
            continue;
        if (!decode_run_head(arena, &nodes[i], &head, err))
            return damaged(nodes[i].path, err);
        if (head.id && !text_equal(head.id, latest->head.id))
            VEC_PUSH(arena, history, head);
    }
    /* The latest stays first, whatever the clocks of the machines say. */
    size_t first = latest->head.id ? 1 : 0;
    if (history->count > first)
        qsort(history->items + first, history->count - first, sizeof *history->items, compare_newest_first);
    mark_rolled_back(history);
    return true;
}
