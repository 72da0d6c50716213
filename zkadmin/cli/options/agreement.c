#include "cli/options/agreement.h"

#include "cli/options/option_table.h"
#include "format/values/values.h"
#include "ops/task/topics.h"

static bool needs_load(struct context *ctx, enum option_id id, const char *other_way)
{
    if (!option_given(&ctx->options, id))
        return true;
    error_set(&ctx->err, ERR_INPUT, "--%s is for a balance by load, and this one is by counts", option_table[id].name);
    return error_hint(&ctx->err, "give --balance load, or %s", other_way);
}

bool balancing_options_agree(struct context *ctx, bool checks)
{
    const struct options *options = &ctx->options;
    if (options->goal.balance == BALANCE_COUNTS)
        return (!checks || needs_load(ctx, OPT_TRAFFIC, "leave it out")) &&
               needs_load(ctx, OPT_MAX_BYTES, "limit the plan with --max-copies") &&
               needs_load(ctx, OPT_TOLERANCE, checks ? "use --replica-skew and --leader-skew" : "leave it out");
    if (options->sizes || !(options->snapshot || options->ask_brokers == ASK_NO))
        return true;
    error_set(&ctx->err, ERR_INPUT, "a balance by load needs the sizes of the partitions, and %s",
              options->snapshot ? "a snapshot has none" : "--ask-brokers no keeps the brokers from telling them");
    return error_hint(&ctx->err, "give --sizes with a file from `zkadmin sizes`, or give --balance counts");
}

/* To take the place of a broker is what a spare is for, so a line in the config file does not stand in the way. */
static void release_spares(struct context *ctx, struct goal *goal)
{
    VEC_EACH (pair, &goal->replacements) {
        if (option_given(&ctx->options, OPT_SPARE) || !brokers_contain(goal->spare, pair->new_id))
            continue;
        goal->spare = brokers_without(ctx->arena, goal->spare, (struct broker_list){&pair->new_id, 1});
        context_warn(ctx, "broker %d will be no spare after this plan; take it out of `spare` in %s", pair->new_id,
                     ctx->options.config);
    }
}

bool goal_of_options(struct context *ctx, struct goal *goal)
{
    *goal = ctx->options.goal;
    goal->repair = ctx->options.repair;
    release_spares(ctx, goal);
    if (goal->disks_of.count == 0)
        return balancing_options_agree(ctx, false);
    goal->balance = BALANCE_COUNTS; /* nothing between brokers is planned, so no rates are measured */
    return true;
}

bool refuse_idle_topic_options(struct context *ctx)
{
    if (!choice_is_made(&ctx->task.order.choice) || option_given(&ctx->options, OPT_RETENTION))
        return true;
    error_set(&ctx->err, ERR_INPUT,
              "`%s` always runs the whole plan; the topic options only choose the topics for --retention",
              ctx->command);
    return error_hint(&ctx->err, "leave them out, or make a smaller plan with `zkadmin plan --topics ...`");
}

bool broker_choice_of_options(struct context *ctx, struct broker_choice *choice)
{
    *choice = (struct broker_choice){.rack = ctx->options.rack};
    if (ctx->arguments.count == 0)
        return true;
    if (ctx->options.rack) {
        error_set(&ctx->err, ERR_INPUT, "a list of brokers and --rack contradict each other");
        return error_hint(&ctx->err, "leave one of them out");
    }
    return parse_broker_list(ctx->arena, ctx->arguments.items[0], &choice->listed, &ctx->err) ||
           error_place(&ctx->err, "the list of brokers");
}
