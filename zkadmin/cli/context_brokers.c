#include "cli/context_brokers.h"

#include "auth/files/client_properties.h"
#include "cli/options/credentials.h"

static enum ask_brokers chosen_mode(const struct context *ctx)
{
    const struct options *options = &ctx->options;
    if (options->snapshot)
        return ASK_NO;
    if (option_is_set(options, OPT_ASK_BROKERS))
        return options->ask_brokers;
    /* A command that moves nothing only estimates with a range, at its low end. */
    if (text_equal(ctx->command, "sizes") || options->goal.disks ||
        (ctx->writes && options->pacing.throttle_high > 0) ||
        (options->goal.balance == BALANCE_LOAD && !options->sizes))
        return ASK_YES;
    if (text_equal(ctx->command, "plan"))
        return options->repair ? ASK_AUTO : ASK_NO;
    return text_equal(ctx->command, "snapshot") ? ASK_NO : ASK_AUTO;
}

bool context_may_ask_brokers(const struct context *ctx)
{
    return chosen_mode(ctx) != ASK_NO;
}

bool context_capacity_can_apply(struct context *ctx)
{
    if (!option_given(&ctx->options, OPT_CAPACITY) || !capacities_name_a_size(&ctx->options.guards.capacities) ||
        ctx->options.sizes || context_may_ask_brokers(ctx))
        return true;
    error_set(&ctx->err, ERR_INPUT, "--capacity needs --sizes");
    return error_hint(&ctx->err, "ZooKeeper does not know how large partitions are%s",
                      ctx->options.snapshot ? "" : "; to learn it from the brokers, give --ask-brokers yes");
}

bool context_open_brokers(struct context *ctx, struct cluster *cluster)
{
    const struct options *options = &ctx->options;
    enum ask_brokers mode = chosen_mode(ctx);
    if (ctx->asker || mode == ASK_NO)
        return true;
    struct client_config config = {0};
    struct java_settings java = context_java_settings(ctx);
    if (options->command_config && !client_config_load(ctx->arena, options->command_config, &java, &config, &ctx->err))
        return false;
    struct asker asker = {.kafka = kafka_open(&config, cluster->id, &ctx->err),
                          .listener = options->listener,
                          .protocol = config.protocol,
                          .timeout_ms = mode == ASK_YES ? options->connection.timeout_ms : AUTO_TIMEOUT_MS,
                          .patience_ms = options->connection.timeout_ms,
                          .required = mode == ASK_YES,
                          .writes = ctx->writes,
                          .arena = ctx->arena,
                          .facts = ARENA_NEW(ctx->arena, struct broker_facts, 1)};
    cluster->facts = ctx->source.facts = asker.facts;
    ctx->asker = asker.kafka ? arena_copy(ctx->arena, &asker, 1, sizeof asker) : NULL;
    return ctx->asker != NULL;
}

bool context_ask_brokers(struct context *ctx, struct cluster *cluster, struct question question)
{
    return context_ask_needing(ctx, cluster, question, (struct broker_list){0});
}

bool context_ask_needing(struct context *ctx, struct cluster *cluster, struct question question,
                         struct broker_list needed)
{
    if (!context_open_brokers(ctx, cluster))
        return false;
    cluster->view = asker_ask_needing(ctx->arena, ctx->asker, cluster, question, needed);
    return context_heed_view(ctx, cluster->view);
}

bool context_rely_on(struct context *ctx, struct cluster *cluster, struct broker_list brokers)
{
    if (!context_open_brokers(ctx, cluster))
        return false;
    asker_probe(ctx->asker, cluster, brokers);
    return context_heed_view(ctx, asker_learn_settings(ctx->arena, ctx->asker, cluster, brokers));
}

bool context_heed_view(struct context *ctx, const struct cluster_view *view)
{
    struct error cause = {0};
    if (!view || view_is_complete(ctx->arena, view, view->parts, &cause))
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

/* Before Kafka 1.0 a broker dies with its disk, so one that is too old to tell has none that failed. */
bool context_require_failed_disks_known(struct context *ctx, const struct cluster_view *view)
{
    if (!view || view->offline.answer.status == ANSWER_OK)
        return true;
    VEC_EACH (broker, &view->brokers) {
        const struct answer *answer = &broker->log_dirs_answer;
        if (answer->status == ANSWER_OK || answer->status == ANSWER_TOO_OLD)
            continue;
        error_set(&ctx->err, ERR_UNREACHABLE,
                  "only the brokers know which disks have failed, and broker %d has not told: %s", broker->id,
                  answer->cause);
        return error_hint(&ctx->err, "%s; or, to repair only what is on dead brokers, give --ask-brokers no",
                          view_wants_login(broker) ? "give --command-config with a login"
                          : answer->hint           ? answer->hint
                                                   : "try again");
    }
    return true;
}
