#include "cli/commands/commands.h"

#include "cli/options/agreement.h"
#include "ops/safe_to_stop.h"
#include "report/screen.h"

int cmd_safe_to_stop(struct context *ctx)
{
    struct broker_choice choice;
    struct stop_report report;
    if (!broker_choice_of_options(ctx, &choice) || !context_open(ctx) ||
        !ask_if_safe_to_stop(&ctx->task, choice, &report))
        return context_failure(ctx);
    if (ctx->options.json)
        report_stop_json(stdout, ctx->arena, &report);
    else if (!ctx->options.quiet || stop_report_answer(&report) != STOP_SAFE)
        report_stop(screen(stdout), ctx->arena, &report);
    return (int)conclude_safe_to_stop(&ctx->task, &report);
}
