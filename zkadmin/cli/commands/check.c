#include "base/clock.h"
#include "base/file.h"
#include "check/preflight/preflight.h"
#include "cli/check_balance.h"
#include "cli/check_brokers.h"
#include "cli/commands/commands.h"
#include "format/files/snapshot_file.h"
#include "format/values/spelling.h"
#include "model/paths.h"
#include "report/cluster/health.h"
#include "store/run_load.h"

static bool judge_skipped_ids(struct context *ctx)
{
    struct names ids = health_rule_ids(ctx->arena);
    VEC_EACH (id, &ctx->options.skip) {
        if (names_contain(&ids, *id))
            continue;
        const char *nearest = nearest_word(*id, ids.items, ids.count);
        error_fill(&ctx->err, ERR_INPUT, "--skip: no finding has the id '%s'", *id);
        return nearest ? error_hint(&ctx->err, "did you mean %s?", nearest)
                       : error_hint(&ctx->err, "the ids are %s", names_text(ctx->arena, &ids, ids.count));
    }
    return true;
}

/* Without these, every broker would look dead, the controller absent, or the cluster empty and well. */
static bool essentials_are_readable(struct context *ctx, const struct cluster *cluster)
{
    VEC_EACH (znode, &cluster->unreadable) {
        if (znode->denied && (text_equal(znode->path, PATH_BROKERS) || text_equal(znode->path, PATH_TOPICS) ||
                              text_equal(znode->path, PATH_CONTROLLER)))
            return source_denied(&ctx->source, znode->path, &ctx->err);
    }
    return true;
}

/* A run record that cannot be understood must not hide an outage. */
static struct cluster *load_state(struct context *ctx, struct source source, unsigned states, const struct run **run)
{
    struct error run_err = {0};
    *run = run_load_whole(ctx->arena, &source, &run_err);
    if (!*run && run_err.kind == ERR_UNREACHABLE) {
        ctx->err = run_err;
        return NULL;
    }
    source.tolerant = true;
    struct cluster *cluster =
        cluster_load(ctx->arena, &source, (struct load){.parts = LOAD_CONFIGS | states}, &ctx->err);
    if (!cluster || !essentials_are_readable(ctx, cluster))
        return NULL;
    if (!*run)
        VEC_PUSH(ctx->arena, &cluster->unreadable,
                 (struct unreadable){.path = PATH_RUN, .cause = arena_strdup(ctx->arena, run_err.message)});
    cluster_sort(cluster);
    return cluster;
}

static bool read_baseline(struct context *ctx, struct checkup *checkup)
{
    struct source source = {.snapshot = read_snapshot(ctx->arena, checkup->baseline_file, &ctx->err)};
    return source.snapshot &&
           (checkup->baseline.cluster = load_state(ctx, source, LOAD_MOVING_STATES, &checkup->baseline.run));
}

/* The status line has room for one fault of the file. */
static bool read_plan(struct context *ctx, struct checkup *checkup)
{
    checkup->plan = context_read_plan(ctx, ctx->arguments.items[0]);
    return checkup->plan && require_rules(&(struct preflight){.scope = IN_FILE, .plan = checkup->plan}, &ctx->err);
}

static bool read_files(struct context *ctx, struct checkup *checkup)
{
    return context_read_sizes(ctx, &checkup->sizes) && (ctx->arguments.count == 0 || read_plan(ctx, checkup)) &&
           (!checkup->baseline_file || read_baseline(ctx, checkup));
}

/* The history only sharpens a remedy, so a record that cannot be read is passed over. */
static void read_runs_cut_short(struct context *ctx, struct checkup *checkup)
{
    struct run_history history;
    struct error ignored;
    if (!checkup->run || !checkup_has_mixed_factors(checkup) ||
        !run_load_history(ctx->arena, &ctx->source, checkup->run, &history, &ignored))
        return;
    VEC_EACH (head, &history) {
        if (head->kind == RUN_CANCEL || (head->state != RUN_CANCELLED && head->state != RUN_FAILED))
            continue;
        struct run run = {.head = *head, .body = run_load_body(ctx->arena, &ctx->source, head, &ignored)};
        if (run.body)
            VEC_PUSH(ctx->arena, &checkup->cut_short, run);
    }
}

static bool read_cluster(struct context *ctx, struct checkup *checkup)
{
    const struct cluster_view *view = NULL;
    struct cluster *cluster = context_open(ctx) && check_ask_before(ctx, checkup, &view)
                                  ? load_state(ctx, ctx->source, LOAD_STATES, &checkup->run)
                                  : NULL;
    if (!cluster)
        return false;
    cluster->view = view;
    checkup->cluster = cluster;
    const struct cluster *baseline = checkup->baseline.cluster;
    if (baseline && baseline->id && cluster->id && !text_equal(baseline->id, cluster->id)) {
        error_fill(&ctx->err, ERR_REFUSED, "the baseline %s is of cluster %s, but this is cluster %s",
                   checkup->baseline_file, baseline->id, cluster->id);
        return error_hint(&ctx->err, "check the address, or take a new baseline with `zkadmin snapshot`");
    }
    read_runs_cut_short(ctx, checkup);
    return check_ask_after(ctx, checkup);
}

static bool publish(struct context *ctx, struct health_report *report)
{
    const struct options *options = &ctx->options;
    const char *path = options->output ? options->output : "-";
    if (options->quiet && report->health.status == SEVERITY_OK && text_equal(path, "-"))
        return true;
    report->source = options->snapshot ? options->snapshot : options->zookeeper ? options->zookeeper : "";
    report->checked_ms = clock_wall_ms();
    struct new_file file;
    if (!new_file_open(ctx->arena, &file, path, 0644, &ctx->err))
        return false;
    if (options->prometheus)
        report_health_metrics(file.stream, ctx->arena, report);
    else if (options->json)
        report_health_json(file.stream, ctx->arena, report);
    else
        report_health(file.stream, ctx->arena, report);
    return new_file_commit(&file, &ctx->err);
}

int cmd_check(struct context *ctx)
{
    const struct options *options = &ctx->options;
    int64_t started_ms = clock_steady_ms();
    struct checkup checkup = {
        .baseline_file = options->baseline,
        .thresholds = {options->replica_skew, options->leader_skew, options->non_preferred, options->stuck_after_ms},
        .guards = &options->guards,
        .balance_words = check_balance_words(ctx),
        .skip = options->skip,
        .connection_words = context_connection_words(ctx),
        .zookeeper = options->snapshot ? NULL : options->zookeeper,
    };
    if (!judge_skipped_ids(ctx) || !check_balance_options(ctx) || !read_files(ctx, &checkup) ||
        !read_cluster(ctx, &checkup) || !check_balance(ctx, &checkup))
        return SEVERITY_UNKNOWN;

    struct overview overview = overview_of(ctx->arena, checkup.cluster, checkup.run, NULL);
    struct health_report report = {.overview = &overview,
                                   .health = health_of(ctx->arena, &checkup),
                                   .skew_measured = checkup.evening != NULL,
                                   .load = checkup.load ? &checkup.load->now : NULL};
    report.took_ms = clock_steady_ms() - started_ms;
    return publish(ctx, &report) ? (int)report.health.status : SEVERITY_UNKNOWN;
}

/* The file of -o is replaced too, or it would go on saying OK. It and the metrics do not show the cause to whoever ran
 * the command, so then the status line also goes to stderr. */
int cmd_check_failed(struct context *ctx)
{
    const struct error cause = ctx->err;
    struct finding finding = {.id = "check-failed",
                              .severity = SEVERITY_UNKNOWN,
                              .message = cause.message,
                              .remedy = *cause.hint ? cause.hint : NULL,
                              .count = 1};
    struct health_report report = {.health = {.status = SEVERITY_UNKNOWN, .findings = {&finding, 1, 1}}};
    bool published = publish(ctx, &report);
    if (!published || ctx->options.prometheus || (ctx->options.output && !text_equal(ctx->options.output, "-")))
        report_health(stderr, ctx->arena, &report);
    return SEVERITY_UNKNOWN;
}
