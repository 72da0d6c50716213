#include "cli/context_settings.h"

#include "cli/context_brokers.h"
#include "model/static_settings.h"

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
    struct question question = {.parts = VIEW_BROKER_CONFIGS, .broker_keys = static_setting_keys};
    if (!cluster || !context_ask_brokers(ctx, cluster, question))
        return NULL;
    cluster->settings = ctx->source.settings = static_settings_of(ctx->arena, cluster);
    return cluster;
}
