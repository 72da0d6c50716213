/* The plans and snapshots that commands read. */
#include "cli/context.h"

#include "base/file.h"
#include "check/preflight/preflight.h"
#include "format/files/plan_file.h"
#include "format/files/snapshot_file.h"
#include "ops/run/takeover.h"

static bool parse_plan(struct context *ctx, const char *file, const struct text *content, struct plan *plan)
{
    if (!is_snapshot_text(content))
        return plan_parse(ctx->arena, file, content, PLAN_TO_CARRY_OUT, plan, &ctx->err);
    error_set(&ctx->err, ERR_INPUT, "%s: this is a snapshot, not a plan", file);
    return error_hint(&ctx->err, "`zkadmin diff` compares it with the cluster, and `zkadmin rollback` goes back to it");
}

struct plan *context_read_plan(struct context *ctx, const char *path)
{
    struct arena *scratch = arena_new(); /* the text is larger than the plan, and can go at once */
    struct plan *plan = ARENA_NEW(ctx->arena, struct plan, 1);
    struct text content;
    bool ok = file_read(scratch, path, JSON_FILE_LIMIT, &content, &ctx->err) &&
              parse_plan(ctx, file_display_name(path), &content, plan);
    arena_free(scratch);
    return ok ? plan : NULL;
}

bool context_read_plan_or_snapshot(struct context *ctx, const char *path, enum plan_role use, struct plan *plan,
                                   const struct snapshot **snapshot)
{
    const char *name = file_display_name(path);
    struct arena *scratch = arena_new();
    struct text content = {0};
    struct error ignored;
    bool ok = file_read(scratch, path, SNAPSHOT_FILE_LIMIT, &content, &ctx->err);
    if (ok && is_snapshot_text(&content)) {
        ok = (*snapshot = parse_snapshot(ctx->arena, name, &content, &ctx->err));
    } else if (ok) {
        ok = plan_parse(ctx->arena, name, &content, use, plan, &ctx->err) ||
             (use == PLAN_TO_COMPARE && plan_parse(ctx->arena, name, &content, PLAN_WAY_BACK, plan, &ignored));
        if (ok)
            ctx->err = (struct error){0};
        ok = ok && context_plan_is_sound(ctx, plan);
    }
    arena_free(scratch);
    return ok;
}

bool context_plan_is_sound(struct context *ctx, const struct plan *plan)
{
    struct findings findings = plan_file_findings(ctx->arena, plan);
    return task_show_findings(&ctx->task, &findings);
}

const struct earlier *context_read_earlier(struct context *ctx, const char *path)
{
    struct earlier *earlier = ARENA_NEW(ctx->arena, struct earlier, 1);
    bool ok = context_read_plan_or_snapshot(ctx, path, PLAN_WAY_BACK, &earlier->plan, &earlier->snapshot);
    return ok && (!earlier->snapshot || earlier_load(&ctx->task, earlier)) ? earlier : NULL;
}
