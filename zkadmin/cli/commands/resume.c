#include "cli/commands/commands.h"

#include "cli/options/agreement.h"
#include "ops/resume.h"

int cmd_resume(struct context *ctx)
{
    if (!refuse_idle_topic_options(ctx) || !context_open(ctx))
        return context_failure(ctx);
    struct run_outcome outcome = {0};
    return print_run_outcome(ctx, &outcome, resume_latest(&ctx->task, &outcome));
}
