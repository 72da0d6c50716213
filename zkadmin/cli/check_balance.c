#include "cli/check_balance.h"

#include "check/health/health.h"
#include "cli/balancing.h"
#include "cli/options/option_table.h"
#include "planner/load/load.h"
#include "planner/planner.h"

#include <inttypes.h>

enum { LEAST_LOAD_SKEW = 10 }; /* percent: wider than the planner's bands, since traffic never stands still */

bool check_balance_options(struct context *ctx)
{
    return ctx->options.kraft || balancing_options_agree(ctx);
}

/* A broker that does not answer must not hide an outage. */
static bool measure_load(struct context *ctx, struct cluster *cluster, struct goal *goal, struct checkup *checkup)
{
    if (balancing_learn(ctx, cluster, goal))
        return true;
    if (ctx->err.kind != ERR_INPUT) {
        checkup->not_evened = arena_strdup(ctx->arena, ctx->err.message);
        checkup->lacks_load = true;
        ctx->err = (struct error){0};
    }
    return false;
}

static void judge_load(struct arena *arena, const struct goal *goal, const struct planned *planned,
                       struct checkup *checkup)
{
    struct balance_rules rules = goal_balance_rules(checkup->cluster, goal, planned->brokers);
    rules.tolerance = goal->tolerance > LEAST_LOAD_SKEW ? goal->tolerance : LEAST_LOAD_SKEW;
    struct load_skew *load = ARENA_NEW(arena, struct load_skew, 1);
    *load = (struct load_skew){balance_judge(arena, &rules, NULL), balance_judge(arena, &rules, &planned->plan)};
    checkup->load = load;
}

/* The planner refuses some clusters, such as one with a broker down or racks half set. */
bool check_balance(struct context *ctx, struct checkup *checkup)
{
    struct goal *goal = arena_copy(ctx->arena, &ctx->options.goal, 1, sizeof *goal);
    checkup->by_load = goal->balance == BALANCE_LOAD;
    checkup->spare = goal->spare;
    if (option_given(&ctx->options, OPT_BALANCE))
        checkup->balance_name = checkup->by_load ? "load" : "counts";
    if (!checkup_measures_skew(ctx->arena, checkup))
        return true;
    struct cluster cluster = *checkup->cluster; /* asking replaces its view */
    goal->sizes = checkup->sizes;
    goal->view = balancing_disks(checkup->cluster->view, checkup->sizes);
    if (checkup->by_load && !goal->sizes && !measure_load(ctx, &cluster, goal, checkup))
        return checkup->lacks_load;
    struct error refusal;
    const struct planned *planned = plan_moves(ctx->arena, checkup->cluster, goal, &refusal);
    if (!planned) {
        checkup->not_evened = arena_strdup(ctx->arena, refusal.message);
        return true;
    }
    checkup->evening = &planned->plan;
    if (checkup->by_load)
        judge_load(ctx->arena, goal, planned, checkup);
    return true;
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

const char *check_balance_words(const struct context *ctx)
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
