#include "cli/help.h"
#include "cli/options/command_line.h"
#include "cli/out_of_memory.h"
#include "ops/task/brokers.h"
#include "report/runs/results.h"
#include "report/suggestions.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

/* Else a socket could take the number of a closed stream, and our messages would go to ZooKeeper. */
static void occupy_standard_streams(void)
{
    int descriptor;
    while ((descriptor = open("/dev/null", O_RDONLY)) >= 0 && descriptor <= STDERR_FILENO)
        continue;
    if (descriptor >= 0)
        close(descriptor);
}

static bool stdout_is_untouched(void)
{
    return fwide(stdout, 0) == 0; /* the first output gives a stream its orientation */
}

/* Half a command would be worse than a bare one. */
static void complete_error(struct context *ctx)
{
    const char *hint = complete_suggestions(ctx->arena, ctx->err.hint, ctx->task.connection_words),
               *message = complete_suggestions(ctx->arena, ctx->err.message, ctx->task.connection_words);
    if (strlen(hint) < sizeof ctx->err.hint)
        memmove(ctx->err.hint, hint, strlen(hint) + 1);
    if (strlen(message) < sizeof ctx->err.message)
        memmove(ctx->err.message, message, strlen(message) + 1);
}

static int report_failure(struct context *ctx, const struct command *command, int code)
{
    if (command && command->report_failure)
        return command->report_failure(ctx);
    print_error(&ctx->err);
    if (ctx->options.json && stdout_is_untouched())
        report_error_json(stdout, &ctx->err);
    return code ? code : context_failure(ctx);
}

/* No sizes can come with no file, and with brokers that are not asked. */
static bool capacity_can_apply(struct context *ctx)
{
    if (!option_given(&ctx->options, OPT_CAPACITY) || !capacities_name_a_size(&ctx->options.guards.capacities) ||
        ctx->options.sizes || task_may_ask_brokers(&ctx->task))
        return true;
    error_set(&ctx->err, ERR_INPUT, "--capacity needs --sizes");
    return error_hint(&ctx->err, "ZooKeeper does not know how large partitions are%s",
                      ctx->options.snapshot ? "" : "; to learn it from the brokers, give --ask-brokers yes");
}

static int report_plainly(struct context *ctx)
{
    return report_failure(ctx, NULL, 0);
}

static int run(struct context *ctx, const struct command *command)
{
    if (option_given(&ctx->options, OPT_HELP)) {
        print_help(command);
    } else if (option_given(&ctx->options, OPT_VERSION)) {
        print_version();
    } else {
        report_out_of_memory_by(ctx, command->report_failure ? command->report_failure : report_plainly);
        return capacity_can_apply(ctx) ? command->run(ctx) : context_failure(ctx);
    }
    return 0;
}

static int finish_output(const struct command *command, int code)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return code;
    struct error err;
    error_set(&err, ERR_REFUSED, "standard output: cannot write it: %s", strerror(errno));
    error_hint(&err, "what was printed is incomplete; check the free space where it goes");
    print_error(&err);
    enum { MONITORING_UNKNOWN = 3 };
    return command && command->report_failure ? MONITORING_UNKNOWN : code ? code : ERR_REFUSED;
}

int main(int argc, const char **argv)
{
    occupy_standard_streams();
    struct context ctx = {.arena = arena_new()};
    const struct command *command = NULL;
    int code = command_line_parse(&ctx, argc, argv, &command) ? run(&ctx, command) : context_failure(&ctx);
    complete_error(&ctx);
    if (ctx.err.kind != ERR_NONE)
        code = report_failure(&ctx, command, code);
    code = finish_output(command, code);
    context_close(&ctx);
    return code;
}
