#include "cli/commands.h"
#include "cli/elect_unclean.h"
#include "cli/running.h"
#include "ops/elect.h"
#include "report/fields.h"
#include "report/results.h"

static void warn_of_skipped(const struct context *ctx, const struct names *partitions, const char *why)
{
    if (partitions->count > 0)
        context_warn(ctx, "skipping %s %s: %s", counted(ctx->arena, (int64_t)partitions->count, "partition"), why,
                     names_text(ctx->arena, partitions, 5));
}

static int report(struct context *ctx, const struct candidates *candidates, const struct election_result *result)
{
    if (ctx->options.json) {
        report_election_json(stdout, candidates, result);
    } else if (!ctx->options.quiet && candidates->ready.count == 0) {
        if (candidates->unreadable.count == 0)
            puts("nothing to elect: every preferred replica that can lead is the leader already");
    } else if (!ctx->options.quiet) {
        printf("elected the preferred leader of %s\n", counted(ctx->arena, (int64_t)result->elected, "partition"));
    }
    if (result->stopped)
        error_fill(&ctx->err, ERR_BUSY, "stopped before the end");
    else if (result->failed.count > 0)
        error_fill(&ctx->err, ERR_REFUSED, "the preferred replica does not lead %s",
                   names_text(ctx->arena, &result->failed, 5));
    if (ctx->err.kind != ERR_NONE)
        error_fill_hint(&ctx->err, "it is safe to run this again; the controller's log tells why an election fails");
    if (ctx->err.kind == ERR_NONE && candidates->unreadable.count > 0) {
        error_fill(&ctx->err, ERR_REFUSED, "left out %s: a znode is unreadable, so the leader is unknown",
                   names_text(ctx->arena, &candidates->unreadable, 5));
        error_fill_hint(&ctx->err, "`%s` lists such znodes and says how to fix them", context_suggest(ctx, "check"));
    }
    return context_failure(ctx);
}

int cmd_elect(struct context *ctx)
{
    struct running running;
    const struct names *topics;
    if (!running_open(ctx, &running) || !context_choose_topics(ctx, &topics))
        return context_failure(ctx);
    struct cluster *cluster = context_load(ctx, (struct load){.parts = LOAD_STATES, .topics = topics});
    if (!cluster || !context_keep_singles(ctx, cluster) ||
        !require_rules(&(struct preflight){.scope = IN_ELECT, .cluster = cluster}, &ctx->err))
        return context_failure(ctx);
    if (ctx->options.unclean)
        return elect_unclean(&running, cluster);
    struct candidates candidates = find_candidates(ctx->arena, cluster);
    /* With no choice of topics, loading has warned of it, and that is enough. */
    VEC_EACH (znode, &cluster->unreadable)
        if (topics && znode->topic)
            VEC_PUSH(ctx->arena, &candidates.unreadable, znode->topic);
    warn_of_skipped(ctx, &candidates.moving, "in mid-move");
    warn_of_skipped(ctx, &candidates.behind, "whose preferred leader is down or not in sync");
    struct election_result result = {0};
    if (candidates.ready.count == 0)
        return report(ctx, &candidates, &result);
    if (ctx->options.dry_run) {
        struct dry_run dry_run = dry_run_of_elections(ctx->arena, cluster, &candidates.ready, &ctx->options.pacing);
        return running_show_dry_run(&running, &dry_run);
    }
    if (!context_confirm(ctx, "Change the leader of %s (%s)?",
                         counted(ctx->arena, (int64_t)candidates.ready.count, "partition"),
                         plan_text(ctx->arena, &candidates.ready)))
        return context_failure(ctx);
    running_start_clock(&running);
    bool ok = hold_elections(ctx->arena, &running.job, &candidates.ready, &ctx->options.pacing, &result, &ctx->err);
    ticker_finish(&running.ticker);
    return ok ? report(ctx, &candidates, &result) : context_failure(ctx);
}
