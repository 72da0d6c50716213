/* What the commands that write learn from the brokers before a run. */
#include "cli/running.h"

#include "cli/context_brokers.h"
#include "cli/context_settings.h"
#include "format/znodes/znodes.h"
#include "model/paths.h"

static bool cancels(const struct context *ctx)
{
    return text_equal(ctx->command, "cancel");
}

static void choose_asking(struct context *ctx, enum ask_brokers mode)
{
    ctx->options.ask_brokers = mode;
    ctx->options.configured |= OPTION(ASK_BROKERS);
}

/* Before all else: brokers in KRaft mode do not register, and would be reported as dead. */
static bool require_no_kraft(struct context *ctx)
{
    struct znode node = {.path = PATH_CONTROLLER};
    struct cluster cluster = {0};
    if (!source_read(ctx->arena, &ctx->source, &(struct read){.nodes = &node, .count = 1, .parts = READ_DATA},
                     &ctx->err))
        return false;
    return node.status != ZNODE_FOUND || !decode_controller(&node, &cluster.controller, &(struct error){0}) ||
           require_zookeeper_controller(&cluster, &ctx->err);
}

/* Neither a faulty --command-config nor a broker that is silent may stand in the way of `cancel`. */
bool running_meet_brokers(struct running *running)
{
    struct context *ctx = running->ctx;
    if (ctx->writes && !require_no_kraft(ctx))
        return false;
    if (!context_may_ask_brokers(ctx) || text_equal(ctx->command, "throttle") || text_equal(ctx->command, "elect"))
        return true;
    if (cancels(ctx))
        choose_asking(ctx, ASK_AUTO);
    running->brokers = context_learn_settings(ctx);
    running->job.asker = ctx->asker;
    if (running->brokers || !cancels(ctx) || ctx->err.kind != ERR_INPUT)
        return running->brokers != NULL;
    context_warn(ctx, "going on without asking the brokers: %s", ctx->err.message);
    ctx->err = (struct error){0};
    choose_asking(ctx, ASK_NO);
    return true;
}

bool running_complete_sizes(struct running *running, const struct sizes **sizes)
{
    return *sizes || !running->brokers || context_sizes(running->ctx, running->brokers, SIZES_ONLY, sizes);
}
