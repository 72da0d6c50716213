#include "compat/reassign.h"

#include "base/file.h"
#include "format/values/values.h"

enum {
    ZOOKEEPER,
    GENERATE,
    EXECUTE,
    VERIFY,
    TOPICS_FILE,
    BROKER_LIST,
    NO_RACKS,
    PLAN_FILE,
    THROTTLE,
    PRESERVE,
    TIMEOUT,
    DIR_THROTTLE,
    COMMAND_CONFIG,
    BOOTSTRAP,
};

enum { DEFAULT_TIMEOUT_MS = 10000 };

static const struct tool_option known_options[] = {
    [ZOOKEEPER] = {"zookeeper", "CONNECT", "host:port,host:port/chroot", NULL},
    [GENERATE] = {"generate", NULL, "print the current assignment and a proposal", NULL},
    [EXECUTE] = {"execute", NULL, "submit a plan, and return at once", NULL},
    [VERIFY] = {"verify", NULL, "report on a plan; once it is done, remove throttles", NULL},
    [TOPICS_FILE] = {"topics-to-move-json-file", "FILE", "the topics for --generate", NULL},
    [BROKER_LIST] = {"broker-list", "LIST", "the brokers for --generate, such as 0,1,2", NULL},
    [NO_RACKS] = {"disable-rack-aware", NULL, "let --generate ignore racks", NULL},
    [PLAN_FILE] = {"reassignment-json-file", "FILE", "the plan for --execute and --verify", NULL},
    [THROTTLE] = {"throttle", "BYTES", "per second, for --execute; also during a move", NULL},
    [PRESERVE] = {"preserve-throttles", NULL, "let --verify leave throttles", NULL},
    [TIMEOUT] = {"timeout", "MS", "for brokers to take the directories in log_dirs", NULL},
    [DIR_THROTTLE] = {"replica-alter-log-dirs-throttle", "BYTES", "per second, between the disks of a broker", NULL},
    [COMMAND_CONFIG] = {"command-config", "FILE", "client properties, for a plan that names log_dirs", NULL},
    [BOOTSTRAP] = {"bootstrap-server", "LIST", "has no effect: the addresses come from ZooKeeper", NULL},
    {"additional", NULL, NULL, NULL},
    {"cancel", NULL, NULL, NULL},
    {"list", NULL, NULL, NULL},
};

static const struct action {
    int option;
    unsigned needed, refused; /* a bit for each option */
    const char *needs;
} actions[] = {
    {GENERATE, 1 << TOPICS_FILE | 1 << BROKER_LIST, 1 << THROTTLE | 1 << DIR_THROTTLE | 1 << PLAN_FILE | 1 << PRESERVE,
     "both --topics-to-move-json-file and --broker-list options"},
    {EXECUTE, 1 << PLAN_FILE, 1 << TOPICS_FILE | 1 << BROKER_LIST | 1 << NO_RACKS | 1 << PRESERVE,
     "--reassignment-json-file that was output during the --generate option"},
    {VERIFY, 1 << PLAN_FILE, 1 << TOPICS_FILE | 1 << BROKER_LIST | 1 << NO_RACKS | 1 << THROTTLE | 1 << DIR_THROTTLE,
     "--reassignment-json-file that was used during the --execute option"},
};

static bool check_action(struct context *ctx, const struct tool_option *options, const struct action *action)
{
    const char *name = options[action->option].name;
    for (size_t i = 0; i < COUNT_OF(known_options); i++)
        if (action->needed >> i & 1 && !options[i].value)
            return tool_bad_usage(ctx, "If --%s option is used, command must include %s", name, action->needs);
    for (size_t i = 0; i < COUNT_OF(known_options); i++)
        if (action->refused >> i & 1 && options[i].value)
            return tool_bad_usage(ctx, "Option \"[%s]\" can't be used with option \"[%s]\"", name, options[i].name);
    return true;
}

static bool check_usage(struct context *ctx, const struct tool_option *options)
{
    if (!!options[GENERATE].value + !!options[EXECUTE].value + !!options[VERIFY].value != 1)
        return tool_bad_usage(ctx, "Command must include exactly one action: --generate, --execute or --verify");
    if (!options[ZOOKEEPER].value)
        return tool_bad_usage(ctx, "Missing required argument \"[zookeeper]\"");
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (options[actions[i].option].value && !check_action(ctx, options, &actions[i]))
            return false;
    return true;
}

static bool take_number(struct context *ctx, const struct tool_option *option, int64_t *number)
{
    return !option->value || parse_int64(option->value, INT64_MIN, INT64_MAX, number, &ctx->err) ||
           error_place(&ctx->err, "--%s", option->name);
}

static bool act(struct context *ctx, const struct tool_option *options)
{
    struct reassign_limits limits = {NO_THROTTLE, NO_THROTTLE, DEFAULT_TIMEOUT_MS};
    if (!take_number(ctx, &options[THROTTLE], &limits.throttle) ||
        !take_number(ctx, &options[DIR_THROTTLE], &limits.dir_throttle) ||
        !take_number(ctx, &options[TIMEOUT], &limits.timeout_ms))
        return false;
    limits.throttle = limits.throttle < 0 ? NO_THROTTLE : limits.throttle;
    limits.dir_throttle = limits.dir_throttle < 0 ? NO_THROTTLE : limits.dir_throttle;
    if (options[GENERATE].value)
        return reassign_generate(ctx, options[TOPICS_FILE].value, options[BROKER_LIST].value, options[NO_RACKS].value);
    if (options[EXECUTE].value)
        return reassign_execute(ctx, options[PLAN_FILE].value, limits);
    return reassign_verify(ctx, options[PLAN_FILE].value, options[PRESERVE].value);
}

int reassign_main(struct context *ctx, int argc, const char **argv)
{
    struct tool_option *options = arena_copy(ctx->arena, known_options, COUNT_OF(known_options), sizeof *options);
    enum parsed parsed =
        tool_parse(ctx, argc, argv, "Moves partitions between brokers.", options, COUNT_OF(known_options));
    if (parsed == PARSED_ANSWERED)
        return EXIT_SUCCESS;
    if (parsed == PARSED_BAD || !check_usage(ctx, options) ||
        !tool_connect(ctx, options[ZOOKEEPER].value, options[COMMAND_CONFIG].value))
        return tool_fail(ctx);
    if (act(ctx, options))
        return EXIT_SUCCESS;
    if (ctx->err.message[0])
        printf("Partitions reassignment failed due to %s\n", text_printable(ctx->arena, ctx->err.message));
    ctx->err.message[0] = '\0';
    return tool_fail(ctx);
}
