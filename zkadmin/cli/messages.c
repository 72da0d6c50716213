/* Talking to the operator on a terminal, or into a log: messages and questions. */
#include "cli/context.h"

#include "base/wrap.h"
#include "report/fields.h"
#include "report/runs/runs.h"
#include "report/screen.h"
#include "report/suggestions.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

/* One that can redraw a line. */
static bool stream_is_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && !text_equal(getenv("TERM"), "dumb");
}

static bool stream_has_colour(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR");
    return stream_is_terminal(stream) && !(no_colour && *no_colour);
}

static const char RED[] = "\033[1;31m", YELLOW[] = "\033[1;33m", NORMAL[] = "\033[0m";

static void print_line(const char *colour, const char *label, const char *text)
{
    struct arena *scratch = arena_new();
    bool coloured = colour && stream_has_colour(stderr);
    const char *line = arena_printf(scratch, "%s%s%s", label, *label ? " " : "", text_printable(scratch, text));
    fflush(stdout); /* keeps the order where both go to one log */
    fprintf(stderr, "%s%s%s%s\n", coloured ? colour : "", label, coloured ? NORMAL : "",
            wrap_line(scratch, line, screen_columns(stderr)) + strlen(label));
    arena_free(scratch);
}

static void print_problem(bool is_error, const char *message, const char *hint)
{
    print_line(is_error ? RED : YELLOW, is_error ? "error:" : "warning:", message);
    if (hint && *hint)
        print_line(NULL, "  hint:", hint);
}

void print_error(const struct error *err)
{
    print_problem(true, err->message, err->hint);
}

static void tell(void *context, enum tone tone, const char *line, const char *hint)
{
    const struct context *ctx = context;
    struct arena *scratch = arena_new();
    line = complete_suggestions(scratch, line, ctx->task.connection_words);
    hint = complete_suggestions(scratch, hint, ctx->task.connection_words);
    if (tone >= TONE_WARNING)
        print_problem(tone == TONE_REFUSAL, line, hint);
    else if (!ctx->options.quiet && (tone == TONE_NOTE || stream_is_terminal(stderr)))
        print_line(NULL, "", line);
    arena_free(scratch);
}

static bool answer_is_yes(void)
{
    char line[256], word[8], more[2];
    return fgets(line, sizeof line, stdin) && sscanf(line, "%7s %1s", word, more) == 1 &&
           (strcasecmp(word, "y") == 0 || strcasecmp(word, "yes") == 0);
}

static bool confirm(void *context, const char *question, struct error *err)
{
    const struct context *ctx = context;
    if (!isatty(STDIN_FILENO)) {
        error_set(err, ERR_INPUT, "there is no terminal to ask on, so nothing was written");
        return error_hint(err, "add --yes to go ahead, or --dry-run to see the writes");
    }
    fflush(stdout);
    size_t columns = screen_columns(stderr), for_answer = strlen(" yes");
    const char *prompt = arena_printf(ctx->arena, "%s [y/N]", text_printable(ctx->arena, question));
    fprintf(stderr, "%s ", wrap_line(ctx->arena, prompt, columns > for_answer ? columns - for_answer : 0));
    return answer_is_yes() || error_set(err, ERR_REFUSED, "not confirmed, so nothing was written");
}

static void end_progress(void *context)
{
    ticker_finish(&((struct context *)context)->ticker);
}

struct dialog context_dialog(struct context *ctx)
{
    const struct options *options = &ctx->options;
    ctx->ticker = (struct ticker){stderr, arena_child(ctx->arena), stream_is_terminal(stderr), .quiet = options->quiet,
                                  .connection_words = ctx->task.connection_words};
    return (struct dialog){.context = ctx,
                           .tell = tell,
                           .confirm = options->yes ? NULL : confirm,
                           .progress = ticker_observer(&ctx->ticker),
                           .end_progress = end_progress,
                           .preview = screen(options->json ? stderr : stdout),
                           .terse = options->quiet,
                           .errors_stand_alone = options->json};
}

int print_run_outcome(struct context *ctx, const struct run_outcome *outcome, enum error_kind code)
{
    const struct options *options = &ctx->options;
    if (outcome->dry_run && options->json)
        report_dry_run_json(stdout, ctx->arena, &outcome->report, outcome->dry_run);
    else if (outcome->dry_run)
        report_dry_run(screen(stdout), ctx->arena, outcome->dry_run);
    else if (outcome->result && options->json)
        report_run_json(stdout, ctx->arena, &outcome->report, outcome->result);
    else if (!options->quiet)
        VEC_EACH (line, &outcome->lines)
            report_line(screen(stdout), ctx->arena,
                        complete_suggestions(ctx->arena, *line, ctx->task.connection_words));
    return (int)code;
}
