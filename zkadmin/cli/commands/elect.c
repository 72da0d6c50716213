#include "ops/elect.h"
#include "cli/commands/commands.h"
#include "cli/context_brokers.h"
#include "cli/context_reach.h"
#include "cli/elect_unclean.h"
#include "cli/running.h"
#include "report/fields.h"
#include "report/runs/results.h"

enum { MOST_NAMED = 5 };

static size_t count_skipped(const struct candidates *candidates)
{
    return candidates->moving.count + candidates->behind.count + candidates->unreadable.count;
}

static void warn_of_skipped(const struct context *ctx, const struct names *partitions, const char *why)
{
    if (partitions->count > 0)
        context_warn(ctx, "skipping %s %s: %s", counted(ctx->arena, (int64_t)partitions->count, "partition"), why,
                     names_text(ctx->arena, partitions, MOST_NAMED));
}

/* Gives all that are silent. */
static struct broker_list warn_of_silent(const struct context *ctx, const struct cluster *cluster,
                                         struct broker_list told)
{
    struct broker_list silent =
        brokers_silent(ctx->arena, cluster, cluster_broker_ids(ctx->arena, cluster), LIFE_SILENT);
    VEC_EACH (id, &silent)
        if (!brokers_contain(told, *id))
            context_warn(ctx, "%s; " OVERDUE_HINT, broker_absence_text(ctx->arena, cluster, *id));
    return silent;
}

/* Exit 0 says that every chosen partition has its preferred leader. */
static int judge_skipped(struct context *ctx, const struct candidates *candidates)
{
    if (candidates->unreadable.count > 0) {
        error_fill(&ctx->err, ERR_REFUSED, "left out %s: a znode is unreadable, so the leader is unknown",
                   names_text(ctx->arena, &candidates->unreadable, MOST_NAMED));
        error_fill_hint(&ctx->err, "`%s` lists such znodes and says how to fix them", context_suggest(ctx, "check"));
    } else if (count_skipped(candidates) > 0) {
        error_fill(&ctx->err, ERR_BUSY, "the preferred replica cannot lead %s yet",
                   counted(ctx->arena, (int64_t)count_skipped(candidates), "partition"));
        error_fill_hint(&ctx->err, "run this again later; `%s` tells what they wait for",
                        context_suggest(ctx, candidates->behind.count > 0 ? "check" : "watch"));
    }
    return context_failure(ctx);
}

static int report(struct context *ctx, const struct candidates *candidates, const struct election_result *result)
{
    if (ctx->options.json)
        report_election_json(stdout, candidates, result);
    else if (!ctx->options.quiet && candidates->ready.count > 0)
        printf("elected the preferred leader of %s\n", counted(ctx->arena, (int64_t)result->elected, "partition"));
    else if (!ctx->options.quiet && count_skipped(candidates) == 0)
        puts("nothing to elect: every preferred replica is the leader already");
    if (result->stopped)
        error_fill(&ctx->err, ERR_BUSY, "stopped before the end");
    else if (result->failed.count > 0)
        error_fill(&ctx->err, ERR_REFUSED, "the preferred replica does not lead %s",
                   names_text(ctx->arena, &result->failed, MOST_NAMED));
    else
        return judge_skipped(ctx, candidates);
    error_fill_hint(&ctx->err, "it is safe to run this again; the controller's log tells why an election fails");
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
    if (!context_open_brokers(ctx, cluster))
        return context_failure(ctx);
    running.job.asker = ctx->asker;
    if (ctx->options.unclean)
        return elect_unclean(&running, cluster);
    struct candidates candidates = find_candidates(ctx->arena, cluster);
    if (asker_probe(ctx->asker, cluster, preferred_leaders(ctx->arena, cluster, &candidates.ready)))
        candidates = find_candidates(ctx->arena, cluster);
    if (!context_note_reach(ctx))
        return context_failure(ctx);
    struct broker_list silent = warn_of_silent(ctx, cluster, (struct broker_list){0});
    VEC_EACH (znode, &cluster->unreadable)
        if (znode->topic)
            VEC_PUSH(ctx->arena, &candidates.unreadable, znode->topic);
    warn_of_skipped(ctx, &candidates.moving, "in mid-move");
    warn_of_skipped(ctx, &candidates.behind, "whose preferred leader is down or not in sync");
    struct election_result result = {0};
    if (candidates.ready.count == 0)
        return report(ctx, &candidates, &result);
    if (ctx->options.dry_run) {
        struct dry_run dry_run = dry_run_of_elections(ctx->arena, cluster, &candidates.ready, &ctx->options.pacing);
        return running_show_dry_run(&running, &dry_run) ? context_failure(ctx) : judge_skipped(ctx, &candidates);
    }
    if (!context_confirm(ctx, "Change the leader of %s (%s)?",
                         counted(ctx->arena, (int64_t)candidates.ready.count, "partition"),
                         plan_text(ctx->arena, &candidates.ready)))
        return context_failure(ctx);
    running_start_clock(&running);
    bool ok = hold_elections(ctx->arena, &running.job, &candidates.ready, &ctx->options.pacing, &result, &ctx->err);
    ticker_finish(&running.ticker);
    warn_of_silent(ctx, cluster, silent);
    VEC_EACH (name, &result.silent)
        VEC_PUSH(ctx->arena, &candidates.behind, *name);
    return ok ? report(ctx, &candidates, &result) : context_failure(ctx);
}
