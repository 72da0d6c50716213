#include "cli/commands/commands.h"

#include "cli/options/agreement.h"
#include "ops/restart_brokers.h"
#include "report/fields.h"
#include "report/restarts/roll.h"
#include "report/screen.h"

int cmd_roll(struct context *ctx)
{
    const struct options *options = &ctx->options;
    struct restart_order order = {.command = options->restart_command, .start_over = options->start_over};
    struct restart_outcome outcome;
    if (!broker_choice_of_options(ctx, &order.choice) || !context_open(ctx) ||
        !restart_brokers(&ctx->task, &order, &outcome))
        return context_failure(ctx);

    bool complete = ctx->err.kind == ERR_NONE;
    if (options->json) {
        report_roll_json(stdout, ctx->arena, &outcome.preview, &outcome.result, options->dry_run,
                         complete ? NULL : ctx->err.message);
        return context_failure(ctx);
    }
    VEC_EACH (line, &outcome.dry_run)
        report_line(screen(stdout), ctx->arena, *line);
    struct broker_list restarted = outcome.result.restarted;
    if (!options->quiet && restarted.count > 0)
        fprintf(screen(stdout), "restarted broker%s %s%s\n", text_plural(restarted.count),
                brokers_text(ctx->arena, restarted), complete ? "; the roll is complete" : "");
    return context_failure(ctx);
}
