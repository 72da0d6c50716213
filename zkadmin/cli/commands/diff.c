#include "cli/commands/commands.h"

#include "cost/disk_cost.h"
#include "ops/diff.h"
#include "ops/task/sizes.h"
#include "ops/ticket.h"
#include "report/screen.h"

static bool open_before(struct context *ctx)
{
    if (ctx->arguments.count == 2) {
        if (option_given(&ctx->options, OPT_SNAPSHOT) || option_given(&ctx->options, OPT_ZOOKEEPER)) {
            error_fill(&ctx->err, ERR_INPUT, "two files are compared with each other, not with a cluster");
            return error_hint(&ctx->err, "give one file, or leave out --zookeeper and --snapshot");
        }
        ctx->options.snapshot = ctx->arguments.items[0];
    }
    return context_open(ctx);
}

/* NULL if no command does just what is shown. */
static const char *command_to_carry_out(struct context *ctx, bool is_snapshot, const struct names *topics)
{
    const char *file = ctx->arguments.items[ctx->arguments.count - 1], *start = ctx->options.snapshot;
    if (topics || text_equal(file, "-") || (is_snapshot && start))
        return NULL;
    const char *command =
        arena_printf(ctx->arena, "%s %s", is_snapshot ? "rollback" : "execute", text_shell_word(ctx->arena, file));
    return start && !text_equal(start, "-")
               ? arena_printf(ctx->arena, "%s --expect %s", command, text_shell_word(ctx->arena, start))
               : command;
}

int cmd_diff(struct context *ctx)
{
    struct plan plan;
    const struct snapshot *snapshot = NULL;
    const struct sizes *sizes; /* read now, so that a fault in their file shows before we connect */
    struct comparison comparison;
    if (!context_read_plan_or_snapshot(ctx, ctx->arguments.items[ctx->arguments.count - 1], PLAN_TO_COMPARE, &plan,
                                       &snapshot) ||
        !task_read_sizes(&ctx->task, &sizes) || !open_before(ctx) ||
        (snapshot && !context_check_cluster_id(ctx, snapshot->cluster_id, snapshot->file)) ||
        !compare_with_file(&ctx->task, snapshot, &plan, ctx->options.markdown, &comparison))
        return context_failure(ctx);

    const struct diff_report *report = &comparison.report;
    const struct disk_cost *disks = report->plan_cost.disks;
    if (ctx->options.quiet && diff_is_empty(&report->diff) && !(disks && disks->moves.count > 0) &&
        report->unknown.count == 0)
        return ERR_NONE;
    if (ctx->options.markdown) {
        const struct ticket *ticket =
            make_ticket(&ctx->task, report, snapshot ? &comparison.changes : &plan, comparison.costed.sizes,
                        command_to_carry_out(ctx, snapshot != NULL, comparison.costed.topics));
        if (!ticket)
            return context_failure(ctx);
        report_ticket(stdout, ctx->arena, ticket);
    } else if (ctx->options.json) {
        report_diff_json(stdout, report);
    } else {
        report_diff(screen(stdout), ctx->arena, report);
    }
    return comparison_fits_capacity(&ctx->task, &comparison) ? ERR_NONE : context_failure(ctx);
}
