#include "cli/context_settings.h"

#include "cli/context_brokers.h"

struct cluster *context_load_brokers(struct context *ctx)
{
    /* What is unreadable is the business of the command's own load. */
    struct source source = ctx->source;
    source.tolerant = true;
    source.watching = false;
    struct load load = {.parts = LOAD_CONFIGS, .topics = ARENA_NEW(ctx->arena, struct names, 1)};
    return cluster_load(ctx->arena, &source, load, &ctx->err);
}

struct cluster *context_learn_settings(struct context *ctx)
{
    struct cluster *cluster = context_load_brokers(ctx);
    if (!cluster || !context_open_brokers(ctx, cluster))
        return NULL;
    return context_heed_view(ctx, asker_learn_settings(ctx->arena, ctx->asker, cluster, (struct broker_list){0}))
               ? cluster
               : NULL;
}
