#include "store/rotation.h"

#include "format/files/snapshot_file.h"
#include "format/znodes/access.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"
#include "store/capture.h"

enum { TOPICS, CONFIGS, ACLS, KINDS };

/* A collapse leaves under half. It may span several snapshots, and each that lost over a tenth is a last good one. */
enum { COLLAPSE_PERCENT = 50, STEP_PERCENT = 90 };

struct census {
    bool is_taken;
    bool is_known[KINDS];
    size_t counts[KINDS];
};

/* Throttles come and go with moves. */
static bool has_lasting_keys(struct arena *arena, const struct znode *node)
{
    struct config config = {0};
    struct error ignored;
    decode_config(arena, node, &config, &ignored);
    VEC_EACH (entry, &config.entries)
        if (!is_throttle_key(entry->key))
            return true;
    return false;
}

static struct census census_of(struct arena *arena, const struct snapshot *snapshot)
{
    struct census census = {true, {true, true, true}, {[TOPICS] = snapshot_count_topics(snapshot)}};
    VEC_EACH (node, &snapshot->znodes) {
        bool of_configs = path_within(node->path, PATH_CONFIG);
        if (node->status == ZNODE_DENIED && !path_is_private(node->path))
            census.is_known[of_configs                                      ? CONFIGS
                            : text_starts_with(node->path, PATH_KAFKA_ACLS) ? ACLS
                                                                            : TOPICS] = false;
        else if (of_configs)
            census.counts[CONFIGS] += credentials_were_left_out(snapshot, node->path) || has_lasting_keys(arena, node);
        else
            census.counts[ACLS] += acl_name(arena, node->path) != NULL;
    }
    return census;
}

/* A file is read at most once, and only if its fate or its predecessor's depends on it. */
static const struct census *census_at(struct census *all, const struct names *paths, size_t index)
{
    if (!all[index].is_taken) {
        struct arena *scratch = arena_new();
        struct error ignored;
        const struct snapshot *snapshot = read_snapshot(scratch, paths->items[index], &ignored);
        all[index] = snapshot ? census_of(scratch, snapshot) : (struct census){.is_taken = true};
        arena_free(scratch);
    }
    return &all[index];
}

static bool falls_below(const struct census *from, const struct census *to, int kind, size_t percent)
{
    return from->is_known[kind] && (!to->is_known[kind] || 100 * to->counts[kind] < percent * from->counts[kind]);
}

/* The newest is the last of `paths`. */
static const char *collapse_after(struct arena *arena, struct census *all, const struct names *paths, size_t index)
{
    static const char *const nouns[] = {"topics", "configs", "ACLs"};
    const struct census *then = census_at(all, paths, index), *now = &all[paths->count - 1];
    for (int kind = 0; kind < KINDS; kind++)
        if (now->is_known[kind] && falls_below(then, now, kind, COLLAPSE_PERCENT) &&
            falls_below(then, census_at(all, paths, index + 1), kind, STEP_PERCENT))
            return arena_printf(arena, "%s fell from %zu to %zu", nouns[kind], then->counts[kind], now->counts[kind]);
    return NULL;
}

bool rotate_snapshots(struct arena *arena, const struct snapshot *newest, const char *path, size_t keep,
                      struct last_goods *spared, struct error *err)
{
    struct names paths = snapshots_beside(arena, newest, path), doomed = {0};
    VEC_PUSH(arena, &paths, path);
    struct census *all = ARENA_NEW(arena, struct census, paths.count);
    all[paths.count - 1] = census_of(arena, newest);
    for (size_t i = 0; i + 1 < paths.count; i++) {
        bool is_old = keep > 0 && i + keep < paths.count, is_news = i + 2 == paths.count;
        const char *collapse = is_old || is_news ? collapse_after(arena, all, &paths, i) : NULL;
        if (collapse)
            VEC_PUSH(arena, spared, (struct last_good){paths.items[i], collapse, is_news});
        else if (is_old)
            VEC_PUSH(arena, &doomed, paths.items[i]);
    }
    return delete_snapshots(&doomed, path, err);
}
