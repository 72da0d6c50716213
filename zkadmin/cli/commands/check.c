#include "cli/commands/commands.h"

#include "base/clock.h"
#include "base/file.h"
#include "check/preflight/preflight.h"
#include "cli/options/agreement.h"
#include "cli/options/option_table.h"
#include "format/values/spelling.h"
#include "ops/check/check.h"
#include "ops/task/sizes.h"
#include "report/screen.h"

#include <inttypes.h>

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

/* The status line has room for one fault of the file. */
static bool read_plan(struct context *ctx, struct checkup *checkup)
{
    checkup->plan = context_read_plan(ctx, ctx->arguments.items[0]);
    return checkup->plan && require_rules(&(struct preflight){.scope = IN_FILE, .plan = checkup->plan}, &ctx->err);
}

static bool read_files(struct context *ctx, struct checkup *checkup)
{
    return task_read_sizes(&ctx->task, &checkup->sizes) && (ctx->arguments.count == 0 || read_plan(ctx, checkup)) &&
           (!checkup->baseline_file || check_read_baseline(&ctx->task, checkup));
}

static const char *capacities_text(struct arena *arena, const struct capacities *capacities)
{
    struct text text = {0};
    VEC_EACH (broker, capacities)
        text_printf(arena, &text, "%s%d:%" PRId64, text.count ? "," : "", broker->id, broker->bytes);
    if (capacities->others > 0)
        text_printf(arena, &text, "%s%" PRId64, text.count ? "," : "", capacities->others);
    return text_string(&text);
}

/* The typed options that a suggested `rebalance` must repeat, each after a space; all but --balance. */
static const char *balance_words(const struct context *ctx)
{
    const struct options *options = &ctx->options;
    const struct {
        enum option_id id;
        const char *value;
    } settings[] = {
        {OPT_SIZES, options->sizes},
        {OPT_TRAFFIC, options->traffic},
        {OPT_CAPACITY, capacities_text(ctx->arena, &options->guards.capacities)},
        {OPT_MIN_ISR, arena_printf(ctx->arena, "%d", options->guards.min_isr)},
        {OPT_TOLERANCE, arena_printf(ctx->arena, "%d", options->goal.tolerance)},
        {OPT_HISTORY, arena_printf(ctx->arena, "%" PRId64 "ms", options->history_ms)},
        {OPT_OVER, arena_printf(ctx->arena, "%" PRId64 "ms", options->over_ms)},
        {OPT_SPARE, brokers_text(ctx->arena, options->goal.spare)},
    };
    struct text words = {0};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (option_given(options, settings[i].id))
            text_printf(ctx->arena, &words, " --%s %s", option_table[settings[i].id].name,
                        text_shell_word(ctx->arena, settings[i].value));
    return text_string(&words);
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
        report_health(screen(file.stream), ctx->arena, report);
    return new_file_commit(&file, &ctx->err);
}

int cmd_check(struct context *ctx)
{
    const struct options *options = &ctx->options;
    int64_t started_ms = clock_steady_ms();
    const char *balance = options->goal.balance == BALANCE_LOAD ? "load" : "counts";
    struct checkup checkup = {
        .baseline_file = options->baseline,
        .thresholds = {options->replica_skew, options->leader_skew, options->non_preferred, options->stuck_after_ms},
        .guards = &options->guards,
        .balance_name = option_given(options, OPT_BALANCE) ? balance : NULL,
        .balance_words = balance_words(ctx),
        .skip = options->skip,
        .logins = {options->command_config, options->jaas_file,
                   options->connection.digest || options->connection.sasl.mechanism,
                   connection_has_tls(&options->connection)},
        .connection_words = ctx->task.connection_words,
        .zookeeper = options->snapshot ? NULL : options->zookeeper,
    };
    struct check_order order = {checkup, options->goal, options->kraft, options->audit};
    struct health_report report;
    if (!judge_skipped_ids(ctx) || !(options->kraft || balancing_options_agree(ctx, true)) ||
        !read_files(ctx, &order.checkup))
        return SEVERITY_UNKNOWN;
    bool is_open = context_open(ctx);
    if (!(is_open ? check_health : check_servers_alone)(&ctx->task, &order, &report))
        return SEVERITY_UNKNOWN;
    ctx->err = (struct error){0};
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
        report_health(screen(stderr), ctx->arena, &report);
    return SEVERITY_UNKNOWN;
}
