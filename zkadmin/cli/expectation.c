#include "cli/expectation.h"

#include "cost/starting_point.h"
#include "format/files/snapshot_file.h"
#include "report/fields.h"

enum { MOST_NAMED = 3 };

struct expectation {
    const struct snapshot *snapshot;
    const struct cluster *cluster;
};

const struct expectation *expectation_read(struct context *ctx, const struct plan *plan)
{
    struct expectation *expected = ARENA_NEW(ctx->arena, struct expectation, 1);
    if (!(expected->snapshot = read_snapshot(ctx->arena, ctx->options.expect, &ctx->err)))
        return NULL;
    struct source source = {.snapshot = expected->snapshot, .tolerant = true};
    expected->cluster = cluster_load(ctx->arena, &source, (struct load){.partitions = plan}, &ctx->err);
    return expected->cluster ? expected : NULL;
}

static bool require_same_cluster(struct context *ctx, const struct snapshot *snapshot, const struct cluster *cluster)
{
    if (text_equal(snapshot->cluster_id, cluster->id))
        return true;
    error_set(&ctx->err, ERR_REFUSED,
              "--expect %s: this is a snapshot of another cluster: its id is %s, and this cluster's is %s",
              snapshot->file, snapshot->cluster_id ? snapshot->cluster_id : "not set",
              cluster->id ? cluster->id : "not set");
    return error_hint(&ctx->err, "check the file and --zookeeper");
}

static bool require_no_changes(struct context *ctx, const struct snapshot *snapshot, const struct names *changes)
{
    return changes->count == 0 ||
           error_set(&ctx->err, ERR_REFUSED,
                     "--expect %s: the starting point of %s has changed, and nothing was written: %s", snapshot->file,
                     counted(ctx->arena, (int64_t)changes->count, "partition"),
                     names_text(ctx->arena, changes, MOST_NAMED));
}

bool expectation_holds(struct context *ctx, const struct expectation *expected, const struct cluster *cluster,
                       const struct plan *plan)
{
    if (!expected)
        return true;
    if (!require_same_cluster(ctx, expected->snapshot, cluster))
        return false;
    struct names changes = changes_since(ctx->arena, expected->cluster, cluster, plan);
    return require_no_changes(ctx, expected->snapshot, &changes) ||
           error_hint(&ctx->err, "`%s` shows what changed; then take a new snapshot, and review the plan again",
                      context_suggest(ctx, "diff %s", text_shell_word(ctx->arena, ctx->options.expect)));
}

bool expectation_held(struct context *ctx, const struct expectation *expected, const struct run *run)
{
    if (!expected)
        return true;
    const struct cluster *cluster = context_load(ctx, (struct load){.topics = &(struct names){0}});
    if (!cluster || !require_same_cluster(ctx, expected->snapshot, cluster))
        return false;
    struct names changes = changes_before_run(ctx->arena, expected->cluster, run->body);
    return require_no_changes(ctx, expected->snapshot, &changes) ||
           error_hint(&ctx->err, "this plan has begun already: `%s` shows the run, and `%s` continues it",
                      context_suggest(ctx, "runs %s", run->head.id), context_suggest(ctx, "resume"));
}
