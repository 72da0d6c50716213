#include "cli/commands/commands.h"

#include "ops/task/brokers.h"
#include "ops/task/sizes.h"
#include "ops/task/topics.h"
#include "report/cluster/overview.h"
#include "report/screen.h"

static bool is_unhealthy(const struct cluster *cluster, const struct topic *topic, const struct partition *partition)
{
    return partition_health_of(cluster, topic, partition) != PARTITION_HEALTHY ||
           (partition_is_moving(cluster, topic->name, partition) &&
            cluster_first_dead(cluster, partition->replicas) != NO_BROKER);
}

/* Whoever names topics wants to see them; --exclude alone may leave a million partitions. */
static const struct plan *partitions_to_list(struct context *ctx, const struct cluster *cluster, broker_id broker)
{
    const struct options *options = &ctx->options;
    if (!options->topics.count && !options->topics_regex && !options->topics_file && !options->partitions.count &&
        !options->unhealthy && broker == NO_BROKER)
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

int cmd_describe(struct context *ctx)
{
    const struct options *options = &ctx->options;
    const struct sizes *sizes;
    const struct names *topics;
    if (!task_read_sizes(&ctx->task, &sizes) || !context_open(ctx) || !task_choose_topics(&ctx->task, &topics))
        return context_failure(ctx);
    const struct run *run;
    struct cluster *cluster = context_load(ctx, (struct load){.parts = LOAD_STATES, .topics = topics, .run = &run});
    broker_id broker = option_given(options, OPT_BROKER) ? options->broker : NO_BROKER;
    /* Whoever looks for trouble has no time to watch the logs grow. */
    enum sizes_wanted wanted = options->unhealthy && !option_given(options, OPT_OVER) ? SIZES_ONLY : SIZES_AND_RATES;
    if (!cluster || !task_keep_chosen_partitions(&ctx->task, cluster) || !require_broker(ctx, cluster, broker) ||
        !task_sizes(&ctx->task, cluster, wanted, &sizes, &cluster->view))
        return context_failure(ctx);

    /* Without --unhealthy, the table of brokers says it. */
    task_name_silent_brokers(&ctx->task, cluster, options->unhealthy ? TONE_WARNING : TONE_ASIDE);
    struct overview overview = overview_of(ctx->arena, cluster, run, sizes);
    struct overview_style style = {partitions_to_list(ctx, cluster, broker), broker, &options->guards.capacities};
    if (options->json)
        report_overview_json(stdout, &overview, style);
    else
        report_overview(screen(stdout), ctx->arena, &overview, style);
    return ERR_NONE;
}
