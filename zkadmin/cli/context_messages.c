/* Talking to the operator: messages, questions and suggested commands. */
#include "cli/context.h"

#include "check/preflight/preflight.h"
#include "report/table.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

bool stream_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && !text_equal(getenv("TERM"), "dumb");
}

static bool stream_has_colour(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR");
    return stream_is_terminal(stream) && !(no_colour && *no_colour);
}

static const char RED[] = "\033[1;31m", YELLOW[] = "\033[1;33m", NORMAL[] = "\033[0m";

PRINTF_LIKE(3, 0) static void vprint_line(const char *colour, const char *label, const char *format, va_list arguments)
{
    struct arena *scratch = arena_new();
    const char *text = text_printable(scratch, arena_vprintf(scratch, format, arguments));
    bool coloured = colour && stream_has_colour(stderr);
    fflush(stdout); /* keeps the order where both go to one log */
    fprintf(stderr, "%s%s%s%s\n", coloured ? colour : "", label, coloured ? NORMAL : "", text);
    arena_free(scratch);
}

PRINTF_LIKE(3, 4) static void print_line(const char *colour, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vprint_line(colour, label, format, arguments);
    va_end(arguments);
}

static void print_problem(bool is_error, const char *message, const char *hint)
{
    print_line(is_error ? RED : YELLOW, is_error ? "error: " : "warning: ", "%s", message);
    if (hint && *hint)
        print_line(NULL, "  hint: ", "%s", hint);
}

void print_error(const struct error *err)
{
    print_problem(true, err->message, err->hint);
}

void context_say(const struct context *ctx, const char *format, ...)
{
    if (ctx->options.quiet)
        return;
    va_list arguments;
    va_start(arguments, format);
    vprint_line(NULL, "", format, arguments);
    va_end(arguments);
}

void context_warn(const struct context *ctx, const char *format, ...)
{
    (void)ctx;
    va_list arguments;
    va_start(arguments, format);
    vprint_line(YELLOW, "warning: ", format, arguments);
    va_end(arguments);
}

void context_warn_of_each(const struct context *ctx, struct names sentences)
{
    VEC_EACH (sentence, &sentences)
        context_warn(ctx, "%s", *sentence);
}

enum { MOST_SUBJECTS = 10 };

struct group {
    const char *rest; /* from the colon on; a sentence with no subject is all here */
    struct names subjects;
};

void warn_grouped(const struct context *ctx, const struct names *sentences)
{
    struct group groups[MOST_LISTED];
    size_t count = 0, unlisted = 0;
    VEC_EACH (sentence, sentences) {
        const char *colon = strstr(*sentence, ": "), *rest = colon ? colon : *sentence;
        size_t i = 0;
        while (i < count && !text_equal(groups[i].rest, rest))
            i++;
        if (i == MOST_LISTED) {
            unlisted++;
            continue;
        }
        if (i == count)
            groups[count++] = (struct group){.rest = rest};
        if (colon)
            VEC_PUSH(ctx->arena, &groups[i].subjects,
                     arena_printf(ctx->arena, "%.*s", (int)(colon - *sentence), *sentence));
    }
    for (size_t i = 0; i < count; i++)
        context_warn(ctx, "%s%s", names_text(ctx->arena, &groups[i].subjects, MOST_SUBJECTS), groups[i].rest);
    if (unlisted > 0)
        context_warn(ctx, "and %zu more warning%s like these", unlisted, text_plural(unlisted));
}

bool context_show_findings(struct context *ctx, const struct findings *findings)
{
    const struct finding *gravest = gravest_refusal(findings);
    size_t refusals = 0;
    VEC_EACH (finding, findings) {
        print_problem(finding->refusal != ERR_NONE, finding->message, finding->remedy);
        refusals += finding->refusal != ERR_NONE;
    }
    if (!gravest)
        return true;
    error_set(&ctx->err, gravest->refusal, "refused for %zu reason%s, and nothing was written", refusals,
              text_plural(refusals));
    if (ctx->options.json) /* whoever reads only the document needs a cause too */
        error_set(&ctx->err, gravest->refusal, "%s (%zu reason%s in all; nothing was written)", gravest->message,
                  refusals, text_plural(refusals));
    return false;
}

static bool answer_is_yes(void)
{
    char line[256], word[8], more[2];
    return fgets(line, sizeof line, stdin) && sscanf(line, "%7s %1s", word, more) == 1 &&
           (strcasecmp(word, "y") == 0 || strcasecmp(word, "yes") == 0);
}

bool context_confirm(struct context *ctx, const char *format, ...)
{
    if (ctx->options.yes)
        return true;
    if (!isatty(STDIN_FILENO)) {
        error_set(&ctx->err, ERR_INPUT, "there is no terminal to ask on, so nothing was written");
        return error_hint(&ctx->err, "add --yes to go ahead, or --dry-run to see the writes");
    }
    va_list arguments;
    va_start(arguments, format);
    const char *question = text_printable(ctx->arena, arena_vprintf(ctx->arena, format, arguments));
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "%s [y/N] ", question);
    return answer_is_yes() || error_set(&ctx->err, ERR_REFUSED, "not confirmed, so nothing was written");
}

const char *context_connection_words(const struct context *ctx)
{
    const struct options *options = &ctx->options;
    struct text words = {0};
    if (option_given(options, OPT_ZOOKEEPER))
        text_printf(ctx->arena, &words, " --zookeeper %s", text_shell_word(ctx->arena, options->zookeeper));
    if (option_given(options, OPT_CONFIG))
        text_printf(ctx->arena, &words, " --config %s", text_shell_word(ctx->arena, options->config));
    if (option_given(options, OPT_COMMAND_CONFIG))
        text_printf(ctx->arena, &words, " --command-config %s", text_shell_word(ctx->arena, options->command_config));
    if (option_given(options, OPT_LISTENER))
        text_printf(ctx->arena, &words, " --listener %s", text_shell_word(ctx->arena, options->listener));
    if (option_given(options, OPT_ASK_BROKERS) && options->ask_brokers == ASK_NO)
        text_printf(ctx->arena, &words, " --ask-brokers no");
    return text_string(&words);
}

const char *context_suggest(const struct context *ctx, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *words = arena_vprintf(ctx->arena, format, arguments);
    va_end(arguments);
    return arena_printf(ctx->arena, "zkadmin %s%s", words, context_connection_words(ctx));
}
