#include "cli/commands.h"
#include "report/overview.h"

int cmd_describe(struct context *ctx)
{
    const struct sizes *sizes;
    const struct names *topics;
    if (!context_read_sizes(ctx, &sizes) || !context_open(ctx) || !context_choose_topics(ctx, &topics))
        return context_failure(ctx);
    const struct run *run;
    const struct cluster *cluster =
        context_load(ctx, (struct load){.parts = LOAD_STATES, .topics = topics, .run = &run});
    if (!cluster)
        return context_failure(ctx);

    struct overview overview = overview_of(ctx->arena, cluster, run, sizes);
    const struct options *options = &ctx->options;
    /* Whoever names topics wants to see them; --exclude alone may leave a million partitions. */
    struct overview_style style = {.per_partition =
                                       options->topics.count || options->topics_regex || options->topics_file,
                                   .capacity = options->goal.capacities.others};
    if (options->json)
        report_overview_json(stdout, &overview, style);
    else
        report_overview(stdout, ctx->arena, &overview, style);
    return ERR_NONE;
}
