#include "cli/commands.h"
#include "cli/takeover.h"

static bool find_originals(struct takeover *back, const struct present *present, const struct plan **originals)
{
    struct context *ctx = back->running.ctx;
    const struct earlier *earlier = back->earlier;
    *originals = earlier ? &earlier->plan : NULL;
    if (!earlier || !earlier->snapshot)
        return true;
    if (!takeover_require_same_cluster(ctx, earlier, present->cluster))
        return false;
    struct plan *placement = ARENA_NEW(ctx->arena, struct plan, 1);
    struct present now = *present;
    now.no_configs = true;
    *placement =
        saved_from_snapshot(ctx->arena, &now, &earlier->then, &earlier->moving, (struct undo_scope){0}).placement;
    placement->file = earlier->snapshot->file;
    *originals = placement;
    return true;
}

static bool find_way(struct takeover *back, struct cluster *cluster, const struct present *present,
                     struct undo_plan *way)
{
    struct context *ctx = back->running.ctx;
    const struct plan *originals;
    if (!find_originals(back, present, &originals))
        return false;
    struct plan concerned = partitions_to_take_back(ctx->arena, present, originals);
    struct disk_moves between_disks = disk_moves_to_take_back(ctx->arena, present->run);
    VEC_EACH (move, &between_disks)
        plan_add(ctx->arena, &concerned, move->topic, move->partition);
    plan_sort(&concerned);
    VEC_UNIQUE(&concerned, move_compare);
    return context_load_more(ctx, cluster,
                             (struct load){.parts = LOAD_STATES | LOAD_CONFIGS, .partitions = &concerned}) &&
           (!originals ||
            context_load_more(ctx, cluster, (struct load){.parts = LOAD_CONFIGS, .partitions = originals})) &&
           undo_plan_by_cancel(ctx->arena, present, originals, way, &ctx->err);
}

int cmd_cancel(struct context *ctx)
{
    struct takeover back = {.kind = RUN_CANCEL, .find_way = find_way};
    if (ctx->options.original && !(back.earlier = takeover_read(ctx, ctx->options.original)))
        return context_failure(ctx);
    return running_open(ctx, &back.running) ? takeover_go(&back) : context_failure(ctx);
}
