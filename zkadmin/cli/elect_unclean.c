#include "cli/elect_unclean.h"

#include "base/clock.h"
#include "ops/elect_unclean.h"
#include "report/fields.h"
#include "report/restarts/unclean.h"
#include "report/runs/runs.h"

enum { MOST_NAMED = 5 };
#define LONGEST_FAILOVER_MS (5 * MINUTE_MS) /* unless --max-wait says otherwise */

/* Partitions by name. */
struct groups {
    struct names chosen, hopeless, untold;
    struct names blind, by_size, may_halt;
};

static struct groups group(struct arena *arena, const struct cluster *cluster, const struct unclean_choices *choices)
{
    struct groups groups = {0};
    VEC_EACH (znode, &cluster->unreadable)
        if (znode->topic)
            VEC_PUSH(arena, &groups.hopeless, znode->topic);
    VEC_EACH (choice, choices) {
        const char *name = arena_printf(arena, "%s-%d", choice->topic, choice->partition);
        if (choice->leader == NO_BROKER) {
            VEC_PUSH(arena, choice->untold ? &groups.untold : &groups.hopeless, name);
            continue;
        }
        bool blind = false;
        VEC_EACH (remnant, &choice->replicas)
            blind |= remnant->fate == REPLICA_SILENT && choice->basis != BY_BEING_ALONE;
        VEC_PUSH(arena, &groups.chosen, name);
        if (blind)
            VEC_PUSH(arena, &groups.blind, name);
        if (choice->basis == BY_SIZE)
            VEC_PUSH(arena, &groups.by_size, name);
        if (choice->may_halt)
            VEC_PUSH(arena, &groups.may_halt, name);
    }
    return groups;
}

static void warn_of_doubts(const struct context *ctx, const struct groups *groups)
{
    if (groups->blind.count > 0)
        context_warn(ctx, "the choice for %s is blind, and another replica may hold more: the brokers were not asked",
                     names_text(ctx->arena, &groups->blind, MOST_NAMED));
    if (groups->by_size.count > 0)
        context_warn(ctx, "the choice for %s is by size, which retention and compaction can make misleading",
                     names_text(ctx->arena, &groups->by_size, MOST_NAMED));
    if (groups->may_halt.count > 0)
        context_warn(ctx,
                     "before Kafka 2.0, a broker whose log is longer than the new leader's can exit with \"log "
                     "truncation is not allowed\". Before you start the broker that was last in sync, move its "
                     "directory of %s out of its log directory%s",
                     names_text(ctx->arena, &groups->may_halt, MOST_NAMED),
                     groups->blind.count + groups->by_size.count > 0
                         ? ". After a wrong choice, a broker that runs now can exit too, and needs the same cure"
                         : "");
}

static void explain_untold(struct context *ctx, const struct cluster *cluster, const struct unclean_choices *choices,
                           const struct groups *groups)
{
    struct error cause = {0};
    if (view_is_complete(ctx->arena, cluster->view, VIEW_OFFSETS, &cause))
        error_fill(&cause, ERR_UNREACHABLE, "%s",
                   choices->epochs_missed ? choices->epochs_missed : "not every log was described");
    bool wants_login = false;
    VEC_EACH (broker, &cluster->view->brokers)
        wants_login |= view_wants_login(broker);
    error_fill(&ctx->err, ERR_UNREACHABLE, "no election for %s, since the best log is not known: %s",
               names_text(ctx->arena, &groups->untold, MOST_NAMED), cause.message);
    error_fill_hint(
        &ctx->err, "%s; --ask-brokers no elects the first running replica, and destroys what the others hold beyond it",
        wants_login ? "give a --command-config whose user may describe the cluster and these topics"
                    : "try again, with a longer --timeout or another --listener");
}

static void explain_shortfall(struct context *ctx, const struct cluster *cluster, const struct unclean_choices *choices,
                              const struct groups *groups, const struct unclean_result *result)
{
    if (groups->chosen.count > 0 && !ctx->options.guards.allow_data_loss) {
        error_fill(&ctx->err, ERR_REFUSED, "an unclean election of %s loses messages for good, so nothing was written",
                   names_text(ctx->arena, &groups->chosen, MOST_NAMED));
        error_fill_hint(&ctx->err,
                        "bring back the broker or disk that was last in sync, with its data, which loses nothing; an "
                        "empty one would erase the other replicas. If its data is gone, add --allow-data-loss");
    } else if (result->pending.count > 0) {
        error_fill(&ctx->err, ERR_BUSY, "stopped waiting, and %s still has no leader",
                   names_text(ctx->arena, &result->pending, MOST_NAMED));
        error_fill_hint(&ctx->err, "it is safe to run this again; the controller's log tells why an election is slow");
    } else if (result->changed.count > 0) {
        error_fill(&ctx->err, ERR_REFUSED, "the chosen replica does not lead %s, whose state or brokers have changed",
                   names_text(ctx->arena, &result->changed, MOST_NAMED));
        error_fill_hint(&ctx->err, "run this again, to see what is left now");
    } else if (groups->untold.count > 0) {
        explain_untold(ctx, cluster, choices, groups);
    } else if (groups->hopeless.count > 0) {
        error_fill(&ctx->err, ERR_REFUSED, "no leader can be elected for %s",
                   names_text(ctx->arena, &groups->hopeless, MOST_NAMED));
        error_fill_hint(&ctx->err, "`%s` says which broker to start, or which znode to repair",
                        context_suggest(ctx, "check"));
    }
}

static void report_outcome(const struct context *ctx, const struct unclean_choices *choices,
                           const struct groups *groups, const struct unclean_result *result)
{
    if (choices->count + groups->hopeless.count == 0)
        puts("nothing to elect: each of these partitions has a leader");
    if (result->elected.count > 0)
        printf("elected a leader for %s: %s\nif a replica is gone for good, replace it with `%s`\n",
               counted(ctx->arena, (int64_t)result->elected.count, "partition"),
               text_printable(ctx->arena, plan_text(ctx->arena, &result->elected)),
               text_printable(ctx->arena, context_suggest(ctx, "rebalance --repair")));
}

static bool elect(struct running *running, const struct cluster *cluster, const struct unclean_choices *choices,
                  const struct groups *groups, struct unclean_result *result)
{
    struct context *ctx = running->ctx;
    if (!context_confirm(ctx, "Lose those messages of %s (%s), and force a controller election?",
                         counted(ctx->arena, (int64_t)groups->chosen.count, "partition"),
                         names_text(ctx->arena, &groups->chosen, MOST_NAMED)))
        return false;
    running->job.deadline_ms = clock_steady_ms() + LONGEST_FAILOVER_MS;
    running_start_clock(running);
    return hold_unclean_elections(ctx->arena, &running->job, cluster, choices, result, &ctx->err);
}

int elect_unclean(struct running *running, struct cluster *cluster)
{
    struct context *ctx = running->ctx;
    const struct options *options = &ctx->options;
    /* Messages depend on the answers, so they are worth more than the short wait of `--ask-brokers auto`. */
    struct unclean_choices choices = survey_leaderless(ctx->arena, ctx->asker, cluster, options->connection.timeout_ms);
    struct groups groups = group(ctx->arena, cluster, &choices);
    report_unclean_choices(options->json ? stderr : stdout, ctx->arena, &choices);
    warn_of_doubts(ctx, &groups);
    if (groups.chosen.count > 0 && !require_electable_controller(ctx->arena, ctx->source.zk, &ctx->err))
        return context_failure(ctx);

    struct unclean_result result = {0};
    struct dry_run dry_run = {0};
    if (groups.chosen.count > 0 && options->guards.allow_data_loss &&
        !(options->dry_run ? dry_run_of_unclean(ctx->arena, ctx->source.zk, cluster, &choices, &dry_run, &ctx->err)
                           : elect(running, cluster, &choices, &groups, &result)))
        return context_failure(ctx);
    if (options->json)
        report_unclean_json(stdout, ctx->arena, &choices, &result, options->dry_run ? &dry_run : NULL);
    else if (dry_run.count > 0)
        report_dry_run(stdout, ctx->arena, &dry_run);
    else if (!options->quiet)
        report_outcome(ctx, &choices, &groups, &result);
    explain_shortfall(ctx, cluster, &choices, &groups, &result);
    return context_failure(ctx);
}
