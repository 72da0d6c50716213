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
