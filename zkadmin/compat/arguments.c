#include "compat/tool.h"

#include <popt.h>
#include <stdio.h>
#include <string.h>

bool tool_bad_usage(struct context *ctx, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    error_set(&ctx->err, ERR_INPUT, "%s", arena_vprintf(ctx->arena, format, arguments));
    va_end(arguments);
    return error_hint(&ctx->err, "`%s.sh --help` lists the options", ctx->command);
}

static void print_help(struct context *ctx, const char *purpose, const struct tool_option *options, size_t count)
{
    printf("%s\nThis is zkadmin's stand-in for Kafka's %s.sh.\n\n", purpose, ctx->command);
    for (size_t i = 0; i < count; i++) {
        const char *value = options[i].value_name ? options[i].value_name : "";
        if (options[i].help)
            printf("  %-34s %s\n", arena_printf(ctx->arena, "--%s %s", options[i].name, value), options[i].help);
    }
    puts("\nZKADMIN_CONFIG may name a zkadmin config file with credentials.");
}

static bool take_option(struct context *ctx, poptContext context, struct tool_option *option)
{
    char *value = poptGetOptArg(context);
    bool repeated = option->value && value;
    option->value = arena_strdup(ctx->arena, value ? value : "");
    free(value);
    if (!option->help) {
        error_set(&ctx->err, ERR_INPUT, "--%s is for Kafka's admin API, and this stand-in works through ZooKeeper",
                  option->name);
        return error_hint(&ctx->err, "give --zookeeper without --%s, or use Kafka's own script", option->name);
    }
    return !repeated ||
           tool_bad_usage(ctx, "Found multiple arguments for option %s, but you asked for only one", option->name);
}

static bool take_options(struct context *ctx, poptContext context, struct tool_option *options)
{
    int code;
    while ((code = poptGetNextOpt(context)) > 0)
        if (!take_option(ctx, context, &options[code - 1]))
            return false;
    if (code < -1) {
        const char *word = poptBadOption(context, 0), *name = word + strspn(word, "-");
        if (code == POPT_ERROR_BADOPT)
            return tool_bad_usage(ctx, "%s is not a recognized option", name);
        return tool_bad_usage(ctx, "%s: %s", word, poptStrerror(code));
    }
    for (const char *word; (word = poptGetArg(context));)
        context_warn(ctx, "\"%s\" belongs to no option and is ignored, as by Kafka", word);
    return true;
}

enum parsed tool_parse(struct context *ctx, int argc, const char **argv, const char *purpose,
                       struct tool_option *options, size_t count)
{
    int help = 0, version = 0;
    struct poptOption *table = ARENA_NEW(ctx->arena, struct poptOption, count + 3);
    for (size_t i = 0; i < count; i++) {
        unsigned kind = options[i].value_name ? POPT_ARG_STRING : POPT_ARG_NONE;
        table[i] =
            (struct poptOption){.longName = options[i].name, .argInfo = kind | POPT_ARGFLAG_ONEDASH, .val = (int)i + 1};
    }
    table[count] = (struct poptOption){.longName = "help", .argInfo = POPT_ARGFLAG_ONEDASH, .arg = &help};
    table[count + 1] = (struct poptOption){.longName = "version", .argInfo = POPT_ARGFLAG_ONEDASH, .arg = &version};
    poptContext context = poptGetContext(NULL, argc, argv, table, 0);
    bool ok = take_options(ctx, context, options);
    poptFreeContext(context);

    if (ok && help)
        print_help(ctx, purpose, options, count);
    else if (ok && version)
        puts("2.3.1 (zkadmin " ZKADMIN_VERSION ")");
    return !ok ? PARSED_BAD : help || version ? PARSED_ANSWERED : PARSED_GO_ON;
}
