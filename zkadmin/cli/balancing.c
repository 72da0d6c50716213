#include "cli/balancing.h"

#include "cli/context_brokers.h"
#include "cli/options/option_table.h"

static bool needs_load(struct context *ctx, enum option_id id, const char *other_way)
{
    if (!option_given(&ctx->options, id))
        return true;
    error_set(&ctx->err, ERR_INPUT, "--%s is for a balance by load, and this one is by counts", option_table[id].name);
    return error_hint(&ctx->err, "give --balance load, or %s", other_way);
}

bool balancing_options_agree(struct context *ctx)
{
    const struct options *options = &ctx->options;
    bool checks = text_equal(ctx->command, "check");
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

static bool any_broker_answered(const struct cluster_view *view)
{
    for (size_t i = 0; view && i < view->brokers.count; i++)
        if (view->brokers.items[i].answer.status == ANSWER_OK)
            return true;
    return false;
}

const struct cluster_view *balancing_disks(const struct cluster_view *live, const struct sizes *sizes)
{
    return any_broker_answered(live) ? live : sizes ? sizes->view : NULL;
}

/* A repair also asks for the controller's list of offline replicas, which covers a broker that does not tell its
 * directories. */
static bool learn_of_disks(struct context *ctx, struct cluster *cluster, struct goal *goal)
{
    bool asks = goal->repair || (!cluster->view && goal->sizes);
    struct question question = {.parts = VIEW_LOG_DIRS | (goal->repair ? VIEW_OFFLINE_REPLICAS : 0)};
    if (asks && !context_ask_needing(ctx, cluster, question,
                                     goal->repair ? cluster_broker_ids(ctx->arena, cluster) : (struct broker_list){0}))
        return false;
    goal->view = balancing_disks(cluster->view, goal->sizes);
    bool from_file = goal->view && goal->view != cluster->view;
    return !goal->repair || from_file || context_require_failed_disks_known(ctx, cluster->view);
}

bool balancing_learn(struct context *ctx, struct cluster *cluster, struct goal *goal)
{
    bool wants_rates = goal->balance == BALANCE_LOAD || option_given(&ctx->options, OPT_OVER);
    if (!context_sizes(ctx, cluster, wants_rates ? SIZES_AND_RATES : SIZES_ONLY, &goal->sizes))
        return false;
    if (goal->balance == BALANCE_LOAD && !goal->sizes) {
        error_set(&ctx->err, ERR_UNREACHABLE,
                  "a balance by load needs the sizes of the partitions, and no broker told them");
        return error_hint(&ctx->err, "`%s` shows why; or give --sizes FILE, or --balance counts",
                          context_suggest(ctx, "sizes"));
    }
    return learn_of_disks(ctx, cluster, goal);
}
