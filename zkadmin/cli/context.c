/* From the options to the task that a job is given. */
#include "cli/context.h"

#include "base/file.h"

void context_init(struct context *ctx)
{
    ctx->task =
        (struct task){ctx->arena, &ctx->err, &ctx->source, .connection_words = "", .dialog = context_dialog(ctx)};
}

static const char *connection_words(const struct context *ctx)
{
    const struct options *options = &ctx->options;
    struct text words = {0};
    if (option_given(options, OPT_ZOOKEEPER))
        text_printf(ctx->arena, &words, " --zookeeper %s", text_shell_word(ctx->arena, options->zookeeper));
    if (option_given(options, OPT_CONFIG))
        text_printf(ctx->arena, &words, " --config %s", text_shell_word(ctx->arena, options->config));
    if (option_given(options, OPT_CLUSTER_ID))
        text_printf(ctx->arena, &words, " --cluster-id %s", text_shell_word(ctx->arena, options->cluster_id));
    if (option_given(options, OPT_COMMAND_CONFIG))
        text_printf(ctx->arena, &words, " --command-config %s", text_shell_word(ctx->arena, options->command_config));
    if (option_given(options, OPT_LISTENER))
        text_printf(ctx->arena, &words, " --listener %s", text_shell_word(ctx->arena, options->listener));
    if (option_given(options, OPT_ASK_BROKERS) && options->ask_brokers == ASK_NO)
        text_printf(ctx->arena, &words, " --ask-brokers no");
    return text_string(&words);
}

static enum ask_brokers asking_mode(const struct options *options, struct command_policy policy)
{
    if (options->snapshot)
        return ASK_NO;
    if (policy.asks == ASKS_ALWAYS) /* an ask-brokers in --config is meant for the commands that can do without them */
        return option_given(options, OPT_ASK_BROKERS) ? options->ask_brokers : ASK_YES;
    if (policy.asks == ASKS_AT_MOST_AUTO)
        return options->ask_brokers == ASK_NO ? ASK_NO : ASK_AUTO;
    if (option_is_set(options, OPT_ASK_BROKERS))
        return options->ask_brokers;
    /* A command that moves nothing only estimates with a range, at its low end. */
    if (options->goal.disks || (policy.writes && options->pacing.throttle_high > 0) ||
        (options->goal.balance == BALANCE_LOAD && !options->sizes && options->goal.disks_of.count == 0))
        return ASK_YES;
    bool needs_disks = options->repair || options->goal.drain_dirs.count > 0 || options->goal.disks_of.count > 0;
    return policy.asks == ASKS_IF_NEEDED && !needs_disks ? ASK_NO : ASK_AUTO;
}

/* The members are not named, so that a new one fails to compile until it is filled. */
static struct typed typed_of(const struct options *options)
{
    return (struct typed){option_given(options, OPT_THROTTLE),   option_given(options, OPT_BATCH),
                          option_given(options, OPT_PER_BROKER), option_given(options, OPT_PAUSE),
                          option_given(options, OPT_WINDOW),     option_given(options, OPT_RETENTION),
                          option_given(options, OPT_PHASE),      option_given(options, OPT_MIN_ISR),
                          option_given(options, OPT_CAPACITY),   option_given(options, OPT_OVER)};
}

static struct job_order order_of(const struct options *options)
{
    return (struct job_order){
        .choice = {options->topics, options->topics_regex, options->topics_file, options->exclude, options->partitions},
        .pacing = options->pacing,
        .guards = options->guards,
        .typed = typed_of(options),
        .sizes_file = options->sizes,
        .traffic_file = options->traffic,
        .history_ms = options->history_ms,
        .over_ms = options->over_ms,
        .over_is_set = option_is_set(options, OPT_OVER),
        .max_wait_ms = option_is_set(options, OPT_MAX_WAIT) ? options->max_wait_ms : NO_TIME_LIMIT,
        .dry_run = options->dry_run,
        .state_dir = options->state_dir,
        .command_line = options->command_line,
        .reason = options->reason,
    };
}

void context_take_options(struct context *ctx, struct command_policy policy)
{
    const struct options *options = &ctx->options;
    struct task *task = &ctx->task;
    task->zookeeper = options->zookeeper;
    task->connection_words = connection_words(ctx);
    task->writes = policy.writes;
    task->order = order_of(options);
    task->asking = (struct asking){asking_mode(options, policy),
                                   options->command_config,
                                   options->listener,
                                   {getenv("KAFKA_OPTS"), options->jaas_file, file_read},
                                   options->connection.timeout_ms,
                                   option_is_set(options, OPT_TIMEOUT)};
    task->dialog = context_dialog(ctx);
}

void context_close(struct context *ctx)
{
    kafka_close(ctx->task.asker ? ctx->task.asker->kafka : NULL);
    zk_close(ctx->source.zk);
    arena_free(ctx->arena);
}
