#include "cli/commands/commands.h"

#include "cli/options/option_table.h"
#include "ops/listings.h"
#include "ops/task/brokers.h"
#include "ops/task/sizes.h"
#include "ops/task/topics.h"
#include "report/cluster/group_list.h"
#include "report/cluster/overview.h"
#include "report/cluster/topic_list.h"
#include "report/screen.h"

static bool is_unhealthy(const struct cluster *cluster, const struct topic *topic, const struct partition *partition)
{
    return partition_health_of(cluster, topic, partition) != PARTITION_HEALTHY ||
           (partition_is_moving(cluster, topic->name, partition) &&
            cluster_first_dead(cluster, partition->replicas) != NO_BROKER);
}

/* Whoever names topics wants to see them; --exclude alone may leave a million partitions. */
static bool names_topics(const struct options *options)
{
    return options->topics.count || options->topics_regex || options->topics_file || options->partitions.count;
}

static const struct plan *partitions_to_list(struct context *ctx, const struct cluster *cluster, broker_id broker)
{
    const struct options *options = &ctx->options;
    if (!names_topics(options) && !options->unhealthy && broker == NO_BROKER)
        return NULL;
    struct plan *listed = ARENA_NEW(ctx->arena, struct plan, 1);
    CLUSTER_EACH_PARTITION (topic, partition, cluster)
        if ((broker == NO_BROKER || brokers_contain(partition->replicas, broker)) &&
            (!options->unhealthy || is_unhealthy(cluster, topic, partition)))
            plan_add(ctx->arena, listed, topic->name, partition->id);
    return listed;
}

static bool require_broker(struct context *ctx, const struct cluster *cluster, broker_id id)
{
    if (id == NO_BROKER || cluster_knows_broker(cluster, id))
        return true;
    error_set(&ctx->err, ERR_REFUSED, "--broker: broker %d is not registered, and has no replica%s", id,
              cluster->only_topics ? " of these topics" : "");
    return error_hint(&ctx->err, "`%s` lists the brokers", context_suggest(ctx, "describe"));
}

static int describe_brokers(struct context *ctx)
{
    const struct options *options = &ctx->options;
    const struct sizes *sizes;
    const struct names *topics;
    if (!task_read_sizes(&ctx->task, &sizes) || !context_open(ctx) || !task_choose_topics(&ctx->task, &topics))
        return context_failure(ctx);
    const struct run *run;
    bool with_settings = names_topics(options) && !options->unhealthy;
    unsigned parts = LOAD_STATES | LOAD_MAINTENANCE | LOAD_ACTIVITY | (with_settings ? LOAD_CONFIGS_IF_ALLOWED : 0);
    struct cluster *cluster = context_load(ctx, (struct load){.parts = parts, .topics = topics, .run = &run});
    broker_id broker = option_given(options, OPT_BROKER) ? options->broker : NO_BROKER;
    /* Whoever looks for trouble has no time to watch the logs grow. */
    enum sizes_wanted wanted = options->unhealthy && !option_given(options, OPT_OVER) ? SIZES_ONLY : SIZES_AND_RATES;
    if (!cluster || !task_keep_chosen_partitions(&ctx->task, cluster) || !require_broker(ctx, cluster, broker) ||
        !task_sizes(&ctx->task, cluster, wanted, &sizes, &cluster->view))
        return context_failure(ctx);

    /* Without --unhealthy, the table of brokers says it. */
    task_name_silent_brokers(&ctx->task, cluster, options->unhealthy ? TONE_WARNING : TONE_ASIDE);
    struct overview overview = overview_of(ctx->arena, cluster, run, sizes);
    struct overview_style style = {partitions_to_list(ctx, cluster, broker), broker, &options->guards.capacities,
                                   with_settings};
    if (options->json)
        report_overview_json(stdout, ctx->arena, &overview, style);
    else
        report_overview(screen(stdout), ctx->arena, &overview, style);
    return ERR_NONE;
}

static int describe_topics(struct context *ctx)
{
    const struct sizes *sizes;
    struct topic_list list;
    if (!task_read_sizes(&ctx->task, &sizes) || !context_open(ctx) || !list_topics(&ctx->task, &list))
        return context_failure(ctx);
    if (ctx->options.json)
        report_topic_list_json(stdout, ctx->arena, &list);
    else
        report_topic_list(screen(stdout), ctx->arena, &list);
    return ERR_NONE;
}

static bool refuse_size_options(struct context *ctx)
{
    static const enum option_id idle[] = {OPT_SIZES, OPT_TRAFFIC, OPT_HISTORY, OPT_OVER, OPT_CAPACITY};
    for (size_t i = 0; i < COUNT_OF(idle); i++)
        if (option_given(&ctx->options, idle[i])) {
            error_set(&ctx->err, ERR_INPUT, "--%s has no effect with --by group", option_table[idle[i]].name);
            return error_hint(&ctx->err, "leave it out");
        }
    return true;
}

static int describe_groups(struct context *ctx)
{
    struct group_list list;
    if (!option_given(&ctx->options, OPT_ASK_BROKERS)) /* that of --config is for commands that can do without them */
        ctx->task.asking.mode = ASK_YES;
    if (!refuse_size_options(ctx) || !context_open(ctx) || !list_groups(&ctx->task, &list))
        return context_failure(ctx);
    if (ctx->options.json)
        report_group_list_json(stdout, &list);
    else
        report_group_list(screen(stdout), ctx->arena, &list);
    if (list.gap) {
        error_fill(&ctx->err, ERR_UNREACHABLE, "%s: %s",
                   list.count ? "groups may be missing" : "the groups are not known", list.gap);
        error_fill_hint(&ctx->err, "if the brokers want a login, give --command-config; else `%s` names the trouble",
                        context_suggest(ctx, "check"));
    }
    return context_failure(ctx);
}

int cmd_describe(struct context *ctx)
{
    enum describe_by by = ctx->options.by;
    return by == BY_TOPIC ? describe_topics(ctx) : by == BY_GROUP ? describe_groups(ctx) : describe_brokers(ctx);
}
