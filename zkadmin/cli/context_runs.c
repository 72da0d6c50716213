#include "cli/context_runs.h"

#include "store/run_load.h"

const struct run_head *context_find_run(struct context *ctx, const struct run *latest, const char *name)
{
    struct run_history history;
    if (!run_load_history(ctx->arena, &ctx->source, latest, &history, &ctx->err))
        return NULL;
    bool last = text_equal(name, "last");
    VEC_EACH (head, &history)
        if (last || text_equal(head->id, name))
            return head;
    error_fill(&ctx->err, ERR_REFUSED, "no run %s%sis recorded", last ? "" : name, last ? "" : " ");
    error_fill_hint(&ctx->err, "`%s` lists the runs%s", context_suggest(ctx, "runs"),
                    ctx->writes ? "; for an older one, roll back to the snapshot from before it" : "");
    return NULL;
}

const struct run_head *context_follow_cancel(struct context *ctx, const struct run *latest,
                                             const struct run_head *cancel)
{
    if (cancel->undoes)
        return context_find_run(ctx, latest, cancel->undoes);
    /* In older records only the order tells: the run before was still open. */
    struct run_history history;
    if (!run_load_history(ctx->arena, &ctx->source, latest, &history, &ctx->err))
        return NULL;
    const struct run_head *found = cancel;
    for (size_t i = 1; i < history.count && found->kind == RUN_CANCEL; i++)
        if (text_equal(history.items[i - 1].id, found->id) && history.items[i].state == RUN_CANCELLED)
            found = &history.items[i];
    return found;
}
