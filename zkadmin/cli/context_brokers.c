#include "cli/context_brokers.h"

#include "base/clock.h"
#include "format/client_properties.h"
#include "model/produce_rates.h"

/* With the time to close the connections, this stays under 2 seconds. */
enum { AUTO_TIMEOUT_MS = 1500 };

static enum ask_brokers chosen_mode(const struct context *ctx)
{
    const struct options *options = &ctx->options;
    if (options->snapshot)
        return ASK_NO;
    if (option_is_set(options, OPT_ASK_BROKERS))
        return options->ask_brokers;
    if (text_equal(ctx->command, "sizes") || options->goal.disks || options->pacing.throttle_high > 0 ||
        (options->goal.balance == BALANCE_LOAD && !options->sizes))
        return ASK_YES;
    return text_equal(ctx->command, "plan") || text_equal(ctx->command, "check") ? ASK_NO : ASK_AUTO;
}

bool context_open_brokers(struct context *ctx, const struct cluster *cluster)
{
    const struct options *options = &ctx->options;
    enum ask_brokers mode = chosen_mode(ctx);
    if (ctx->asker || mode == ASK_NO)
        return true;
    struct client_config config = {0};
    if (options->command_config &&
        !client_config_load(ctx->arena, options->command_config, getenv("KAFKA_OPTS"), &config, &ctx->err))
        return false;
    struct asker asker = {kafka_open(&config, cluster->id, &ctx->err), options->listener, config.protocol,
                          mode == ASK_YES ? options->connection.timeout_ms : AUTO_TIMEOUT_MS, mode == ASK_YES};
    ctx->asker = asker.kafka ? arena_copy(ctx->arena, &asker, 1, sizeof asker) : NULL;
    return ctx->asker != NULL;
}

bool context_ask_brokers(struct context *ctx, struct cluster *cluster, struct question question)
{
    if (!context_open_brokers(ctx, cluster))
        return false;
    cluster->view = asker_ask(ctx->arena, ctx->asker, cluster, question);
    struct error cause = {0};
    if (!cluster->view || view_is_complete(ctx->arena, cluster->view, cluster->view->parts, &cause))
        return true;
    if (ctx->asker->required) {
        ctx->err = cause;
        return false;
    }
    if (!ctx->told_of_brokers && (ctx->writes || stream_is_terminal(stderr)))
        context_say(ctx, "going on with what ZooKeeper shows: %s", cause.message);
    ctx->told_of_brokers = true;
    return true;
}

static void add_rates(struct sizes *sizes, const struct produce_rates *rates)
{
    sizes->has_bytes_in = rates->count > 0;
    VEC_EACH (size, sizes) {
        const struct produce_rate *rate = produce_rate_of(rates, size->topic, size->partition);
        size->bytes_in = rate ? rate->bytes_per_second : 0;
    }
}

bool context_sizes(struct context *ctx, struct cluster *cluster, enum sizes_wanted wanted, const struct sizes **sizes)
{
    if (!context_read_sizes(ctx, sizes))
        return false;
    if (*sizes)
        return true;
    if (ctx->options.over_ms == 0)
        wanted = SIZES_ONLY;
    struct question question = {.parts = wanted == SIZES_AND_RATES ? VIEW_OFFSETS | VIEW_TOPIC_CONFIGS : VIEW_LOG_DIRS,
                                .topic_keys = (const char *const[]){KEY_CLEANUP_POLICY, NULL}};
    if (!context_ask_brokers(ctx, cluster, question))
        return false;
    const struct cluster_view *before = cluster->view;
    if (!before || before->partitions.count == 0)
        return true;
    if (wanted == SIZES_AND_RATES) {
        clock_sleep(ctx->options.over_ms);
        if (!context_ask_brokers(ctx, cluster, question))
            return false;
    }
    struct sizes told = view_sizes(ctx->arena, cluster->view);
    told.view = cluster->view;
    if (wanted == SIZES_AND_RATES) {
        struct produce_rates rates = produce_rates_between(ctx->arena, before, cluster->view, NULL);
        add_rates(&told, &rates);
    }
    *sizes = arena_copy(ctx->arena, &told, 1, sizeof told);
    return true;
}
