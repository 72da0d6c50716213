/* The file is always the "after": what `execute` of a plan or `rollback` to a snapshot would bring about. */
#include "report/plans/diff.h"
#include "base/clock.h"
#include "base/file.h"
#include "cli/commands/commands.h"
#include "cli/context_brokers.h"
#include "cli/context_disks.h"
#include "cli/diff_ticket.h"
#include "cli/planning.h"
#include "format/files/plan_file.h"
#include "format/files/snapshot_file.h"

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

static const char *source_text(struct context *ctx, const struct source *source)
{
    const struct snapshot *snapshot = source->snapshot;
    return snapshot
               ? arena_printf(ctx->arena, "%s, taken %s", snapshot->file, clock_text(ctx->arena, snapshot->taken_ms))
               : "the cluster now";
}

/* States are needed only to tell old replicas from new ones in a move. */
static bool load_state(struct context *ctx, const struct source *source, const struct names *topics, bool with_configs,
                       struct cluster_state *state)
{
    struct source quiet = *source; /* the warning below says it */
    quiet.on_unreadable = NULL;
    struct load load = {.parts = LOAD_MOVING_STATES | (with_configs ? LOAD_CONFIGS_IF_ALLOWED : 0),
                        .topics = topics,
                        .run = &state->run};
    struct cluster *cluster = cluster_load(ctx->arena, &quiet, load, &ctx->err);
    if (!cluster || (source == &ctx->source && !context_require_singles(ctx, cluster)))
        return false;
    cluster_keep_singles(cluster, &ctx->singles);
    state->cluster = cluster;
    struct names left_out = {0};
    VEC_EACH (znode, &cluster->unreadable)
        VEC_PUSH(ctx->arena, &left_out, znode->path);
    if (left_out.count > 0)
        context_warn(ctx, "these znodes are not compared, because they are unreadable in %s: %s",
                     source_text(ctx, source), names_text(ctx->arena, &left_out, 5));
    return true;
}

static bool compare_with_snapshot(struct context *ctx, const struct snapshot *snapshot, const struct names *topics,
                                  struct cluster_state *before, struct diff_report *report)
{
    struct source source = {.snapshot = snapshot};
    struct cluster_state after;
    if (!load_state(ctx, &ctx->source, topics, true, before) || !load_state(ctx, &source, topics, true, &after) ||
        !context_check_cluster_id(ctx, after.cluster->id, snapshot->file))
        return false;
    if (before->cluster->id && after.cluster->id && !text_equal(before->cluster->id, after.cluster->id))
        context_warn(ctx, "these are different clusters: %s and %s", before->cluster->id, after.cluster->id);
    report->after = source_text(ctx, &source);
    report->diff = diff_between(ctx->arena, *before, after);
    return true;
}

/* Leaves only the chosen moves in the plan. */
static bool compare_with_plan(struct context *ctx, struct plan *plan, const struct names *topics,
                              struct cluster_state *before, struct diff_report *report)
{
    if (!load_state(ctx, &ctx->source, topics, false, before))
        return false;
    if (topics)
        VEC_KEEP_IF(move, plan,
                    names_contain(topics, move->topic) && singles_allow(&ctx->singles, move->topic, move->partition));
    report->after = plan->file;
    report->diff = diff_to_plan(ctx->arena, *before, plan, &report->unknown);
    return true;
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
    const struct sizes *sizes;
    const struct names *topics;
    if (!context_read_plan_or_snapshot(ctx, ctx->arguments.items[ctx->arguments.count - 1], PLAN_TO_COMPARE, &plan,
                                       &snapshot) ||
        !context_read_sizes(ctx, &sizes) || !open_before(ctx) || !context_choose_topics(ctx, &topics))
        return context_failure(ctx);
    struct diff_report report = {.before = source_text(ctx, &ctx->source)};
    struct cluster_state before;
    if (snapshot ? !compare_with_snapshot(ctx, snapshot, topics, &before, &report)
                 : !compare_with_plan(ctx, &plan, topics, &before, &report))
        return context_failure(ctx);
    struct cluster asked = *before.cluster;
    if (!context_sizes(ctx, &asked, option_given(&ctx->options, OPT_OVER) ? SIZES_AND_RATES : SIZES_ONLY, &sizes))
        return context_failure(ctx);

    struct plan changes = diff_as_plan(ctx->arena, &report.diff);
    struct plan_cost_input input = {.cluster = before.cluster,
                                    .plan = &changes,
                                    .run = before.run,
                                    .sizes = sizes,
                                    .topics = topics,
                                    .throttle = ctx->options.pacing.throttle,
                                    .capacities = &ctx->options.guards.capacities};
    report.plan_cost = plan_cost_of(ctx->arena, &input);
    const struct disk_cost *disks = report.plan_cost.disks =
        snapshot ? NULL : context_compare_disks(ctx, &asked, &plan, sizes);
    if (ctx->options.quiet && diff_is_empty(&report.diff) && !(disks && disks->moves.count > 0) &&
        report.unknown.count == 0)
        return ERR_NONE;
    if (ctx->options.json)
        report_diff_json(stdout, &report);
    else if (!ctx->options.markdown)
        report_diff(stdout, ctx->arena, &report);
    else if (!diff_print_ticket(ctx, &report, snapshot ? &changes : &plan, sizes,
                                command_to_carry_out(ctx, snapshot != NULL, topics)))
        return context_failure(ctx);
    /* A disk holds every topic, whichever were chosen. */
    if (topics && sizes && !(input.cluster = context_load(ctx, (struct load){.parts = LOAD_MOVING_STATES})))
        return context_failure(ctx);
    return planning_fits_capacity(ctx, &input) ? ERR_NONE : context_failure(ctx);
}
