/* What the commands that write learn from the brokers before a run. */
#include "cli/running.h"

#include "base/clock.h"
#include "cli/context_brokers.h"
#include "cli/context_settings.h"
#include "format/znodes.h"
#include "model/paths.h"

/* Enough to see a produce rate that matters. The run itself goes on measuring. */
enum { GLANCE_MS = 1000 };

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

/* NULL if the plan copies no messages, so that there is nothing to wait for. */
static const struct produce_rates *measure_rates(struct context *ctx, const struct preflight *preflight)
{
    const struct cluster *cluster = preflight->cluster;
    struct partition_refs copied = {0};
    VEC_EACH (move, preflight->plan) {
        const struct partition *partition = cluster_partition(cluster, move->topic, move->partition);
        const struct partition_view *told = view_partition(cluster->view, move->topic, move->partition);
        if (partition && told && told->bytes > 0 && !brokers_contain_all(partition->replicas, move->target))
            VEC_PUSH(ctx->arena, &copied, (struct partition_ref){move->topic, move->partition});
    }
    int64_t over_ms = option_is_set(&ctx->options, OPT_OVER) ? ctx->options.over_ms : GLANCE_MS;
    /* A silent broker has used up the time that an operator who did not ask for this can be made to wait. */
    bool has_time = option_is_set(&ctx->options, OPT_OVER) ||
                    view_is_complete(ctx->arena, cluster->view, VIEW_LOG_DIRS, &(struct error){0});
    if (copied.count == 0 || over_ms == 0 || !has_time)
        return NULL;
    struct question question = {.parts = VIEW_OFFSETS, .partitions = &copied};
    const struct cluster_view *before = asker_ask(ctx->arena, ctx->asker, cluster, question);
    clock_sleep(over_ms);
    struct produce_rates rates =
        produce_rates_between(ctx->arena, before, asker_ask(ctx->arena, ctx->asker, cluster, question), NULL);
    return arena_copy(ctx->arena, &rates, 1, sizeof rates);
}

bool running_add_guards(struct running *running, struct preflight *preflight, bool with_rates)
{
    struct context *ctx = running->ctx;
    const struct options *options = &ctx->options;
    preflight->throttle = options->pacing.throttle_high ? options->pacing.throttle_high : options->pacing.throttle;
    if (!running->brokers || !(preflight->scope & (IN_EXECUTE | IN_ROLLBACK)))
        return true;
    struct cluster *asked = arena_copy(ctx->arena, preflight->cluster, 1, sizeof *asked);
    preflight->cluster = asked;
    if (!context_ask_brokers(ctx, asked, (struct question){.parts = VIEW_LOG_DIRS}))
        return false;
    running->view = asked->view;
    if (with_rates && asked->view && preflight->throttle != THROTTLE_OFF &&
        !(preflight->sizes && preflight->sizes->has_bytes_in))
        preflight->rates = measure_rates(ctx, preflight);
    return true;
}
