#include "cli/commands/commands.h"

#include "ops/elect_controller.h"
#include "ops/elect_leaders.h"
#include "report/fields.h"
#include "report/restarts/unclean.h"
#include "report/runs/runs.h"
#include "report/screen.h"

static void print_preferred(struct context *ctx, const struct preferred_outcome *outcome)
{
    bool has_work = outcome->candidates.ready.count > 0;
    if (has_work && ctx->options.dry_run)
        print_run_outcome(ctx, &(struct run_outcome){.dry_run = &outcome->dry_run}, ERR_NONE);
    else if (ctx->options.json)
        report_election_json(stdout, &outcome->candidates, &outcome->result);
    else if (!ctx->options.quiet && has_work)
        fprintf(screen(stdout), "elected the preferred leader of %s\n",
                counted(ctx->arena, (int64_t)outcome->result.elected, "partition"));
    else if (!ctx->options.quiet && ctx->err.kind == ERR_NONE)
        puts(outcome->skipped_demoted ? "nothing else to elect"
                                      : "nothing to elect: every preferred replica is the leader already");
}

static void print_unclean(struct context *ctx, const struct unclean_outcome *outcome)
{
    const struct options *options = &ctx->options;
    const struct plan *elected = &outcome->result.elected;
    if (options->json)
        report_unclean_json(stdout, ctx->arena, &outcome->choices, &outcome->result,
                            options->dry_run ? &outcome->dry_run : NULL);
    else if (outcome->dry_run.count > 0)
        report_dry_run(screen(stdout), ctx->arena, &outcome->dry_run);
    else if (!options->quiet && outcome->all_have_leaders)
        puts("nothing to elect: each of these partitions has a leader");
    else if (!options->quiet && elected->count > 0)
        fprintf(screen(stdout), "elected a leader for %s: %s\nif a replica is gone for good, replace it with `%s`\n",
                counted(ctx->arena, (int64_t)elected->count, "partition"),
                text_printable(ctx->arena, plan_text(ctx->arena, elected)),
                text_printable(ctx->arena, context_suggest(ctx, "rebalance --repair")));
}

static void print_controller(struct context *ctx, const struct controller_outcome *outcome)
{
    if (ctx->options.json)
        report_controller_json(stdout, outcome);
    else if (outcome->dry_run.count > 0)
        report_dry_run(screen(stdout), ctx->arena, &outcome->dry_run);
    else if (!ctx->options.quiet && outcome->acts)
        report_controller(screen(stdout), outcome);
}

int cmd_elect(struct context *ctx)
{
    struct preferred_outcome preferred;
    struct unclean_outcome unclean;
    struct controller_outcome controller;
    if (!context_open(ctx))
        return context_failure(ctx);
    if (ctx->options.controller) {
        if (elect_controller(&ctx->task, &controller))
            print_controller(ctx, &controller);
    } else if (ctx->options.unclean) {
        if (elect_unclean_leaders(&ctx->task, &unclean))
            print_unclean(ctx, &unclean);
    } else if (elect_preferred_leaders(&ctx->task, &preferred)) {
        print_preferred(ctx, &preferred);
    }
    return context_failure(ctx);
}
